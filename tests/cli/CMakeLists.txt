cuaudit_cuda_program(cli_app app.cu FLAGS -cudart shared)
cuaudit_cuda_program(cli_static_app app.cu FLAGS -gencode arch=compute_80,code=sm_80)

add_library(cli_fake_driver MODULE fake_driver.cpp)
target_link_libraries(cli_fake_driver PRIVATE cuaudit_cuda_headers)
set_target_properties(cli_fake_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_driver)
cuaudit_warnings(cli_fake_driver)

set(places COMMAND=$<TARGET_FILE:cuaudit_command> PROGRAMS=${CMAKE_CURRENT_BINARY_DIR})
cuaudit_unittest_classes(test_run.py ENVIRONMENT ${places})
cuaudit_unittest_classes(test_outputs.py ENVIRONMENT ${places})
cuaudit_unittest_classes(test_verbs.py ENVIRONMENT ${places})
cuaudit_unittest_classes(test_watch.py ENVIRONMENT ${places})
