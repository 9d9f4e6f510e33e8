# Makes a libFuzzer test of each tests/<folder>/fuzz_<name>.cpp, seeded from tests/<folder>/corpus/<name>.
file(GLOB fuzz_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/*/fuzz_*.cpp)
add_custom_target(fuzzers)
foreach(source ${fuzz_sources})
  get_filename_component(target ${source} NAME_WE)
  get_filename_component(folder ${source} DIRECTORY)
  if(CUAUDIT_SANITIZE STREQUAL "fuzz")
    add_executable(${target} ${source})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${target})

    # libFuzzer adds what it finds to the first folder.
    set(found ${PROJECT_BINARY_DIR}/fuzzing/${target})
    file(MAKE_DIRECTORY ${found})
    string(REGEX REPLACE "^fuzz_" "" name ${target})
    file(GLOB seeds LIST_DIRECTORIES true ${folder}/corpus/${name} ${folder}/corpus/${target})
    add_test(NAME ${target} COMMAND ${target} -seed=1 -runs=100000 -max_total_time=30 -timeout=20
      -artifact_prefix=${found}- ${found} ${seeds})
    set_tests_properties(${target} PROPERTIES LABELS fuzz)
  else()
    # Only so that clang-tidy finds its compile command.
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  target_link_libraries(${target} PRIVATE cuaudit_cli cuaudit_trace)
  cuaudit_warnings(${target})
endforeach()
