cuaudit_unit_test(report_tests LIBRARIES cuaudit_report)

add_executable(write_sample write_sample.cpp)
target_compile_options(write_sample PRIVATE -O0)
target_link_libraries(write_sample PRIVATE cuaudit_report)
cuaudit_warnings(write_sample)

cuaudit_unittest_classes(test_formats.py ENVIRONMENT WRITE_SAMPLE=$<TARGET_FILE:write_sample>)
