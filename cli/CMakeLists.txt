find_package(CLI11 2.1 REQUIRED)

cuaudit_stage(cli USES binary compare journal platform report rules EXCEPT main.cpp)
cuaudit_optimise_less(cuaudit_cli)
target_link_libraries(cuaudit_cli PRIVATE CLI11::CLI11 cuaudit_cuda_headers)

set_source_files_properties(doctor.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS
  "CUAUDIT_KERNELS_CUDA=${CUDAToolkit_VERSION_MAJOR};CUAUDIT_KERNELS_OLDEST=${oldest_architecture};CUAUDIT_TRACES=$<BOOL:${SANITIZER_INCLUDE_DIR}>")

add_executable(cuaudit_command main.cpp)
target_link_libraries(cuaudit_command PRIVATE cuaudit_cli)
target_link_options(cuaudit_command PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
set_target_properties(cuaudit_command PROPERTIES OUTPUT_NAME cuaudit RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
cuaudit_warnings(cuaudit_command)
