# Tests that are Python programs.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Runs the script with --cuaudit and ARGS. It exits 77 to be reported as skipped.
function(cuaudit_script_test name script)
  cmake_parse_arguments(ARG "" "" "ARGS;LABELS" ${ARGN})
  add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script}
    --cuaudit ${PROJECT_BINARY_DIR}/bin/cuaudit ${ARG_ARGS})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 LABELS "${ARG_LABELS}" ENVIRONMENT "CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE}")
  if("gpu" IN_LIST ARG_LABELS)
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK gpu)
  endif()
endfunction()
