add_library(cuaudit_host_patches STATIC ../support/host_patches.cpp)
target_compile_options(cuaudit_host_patches PRIVATE -fno-strict-aliasing)
target_link_libraries(cuaudit_host_patches PUBLIC cuaudit_probe)

cuaudit_unit_test(deep_tests LIBRARIES cuaudit_host_patches cuaudit_record)
