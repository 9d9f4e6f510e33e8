cuaudit_unit_test(probe_tests SOURCES detour_test.cpp digest_test.cpp host_memory_test.cpp signature_test.cpp
  LIBRARIES cuaudit_detour cuaudit_probe)
cuaudit_unit_test(threads_test SOURCES threads_test.cpp LIBRARIES cuaudit_record LABELS thread)
cuaudit_unit_test(device_digest_test SOURCES device_digest_test.cpp LIBRARIES cuaudit_probe LABELS gpu)

add_executable(hash_bandwidth hash_bandwidth.cpp)
target_include_directories(hash_bandwidth PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(hash_bandwidth PRIVATE cuaudit_probe)
cuaudit_warnings(hash_bandwidth)
