cuaudit_unit_test(probe_tests LIBRARIES cuaudit_fake_driver
  SOURCES breadcrumbs_test.cpp context_test.cpp cuda_pages_test.cpp digest_test.cpp methods_test.cpp
          module_parameters_test.cpp pointers_test.cpp signature_test.cpp)
cuaudit_cuda_program(parameters.cubin parameters.cu FLAGS -cubin -gencode arch=compute_80,code=sm_80)
add_dependencies(probe_tests program_parameters.cubin)
target_compile_definitions(probe_tests PRIVATE PARAMETERS_CUBIN="${CMAKE_CURRENT_BINARY_DIR}/parameters.cubin")
cuaudit_unit_test(device_digest_test SOURCES device_digest_test.cpp LIBRARIES cuaudit_probe LABELS gpu)
