include(python_tests.cmake)

cuaudit_unit_test(report_tests SOURCES known_test.cpp merge_test.cpp settle_test.cpp text_test.cpp
  LIBRARIES cuaudit_report)

add_executable(write_sample write_sample.cpp)
target_include_directories(write_sample PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(write_sample PRIVATE -O0)
target_link_libraries(write_sample PRIVATE cuaudit_report)
cuaudit_warnings(write_sample)

cuaudit_unittest_classes(test_formats.py CLASSES Content JsonSchema SarifSchema JunitSchema Browser
  ENVIRONMENT WRITE_SAMPLE=$<TARGET_FILE:write_sample>)
