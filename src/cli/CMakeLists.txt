find_package(CLI11 2.1 REQUIRED)

cuaudit_stage(cli USES report audit journal SOURCES
  arguments.cpp binary_facts.cpp child.cpp doctor.cpp explain.cpp heir.cpp injection_sites.cpp journal_folder.cpp
  journals.cpp machine_facts.cpp output_file.cpp program_environment.cpp publish.cpp replay.cpp report.cpp run.cpp
  scan.cpp watch.cpp)
target_link_libraries(cuaudit_cli PRIVATE CLI11::CLI11 cuaudit_cuda_headers ${CMAKE_DL_LIBS})

add_executable(cuaudit_command main.cpp)
target_link_libraries(cuaudit_command PRIVATE cuaudit_cli)
target_link_options(cuaudit_command PRIVATE LINKER:--gc-sections)
set_target_properties(cuaudit_command PROPERTIES OUTPUT_NAME cuaudit RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
cuaudit_warnings(cuaudit_command)
