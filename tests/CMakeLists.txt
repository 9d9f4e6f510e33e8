find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(cuaudit_test_headers OBJECT support/precompile.cpp)
target_compile_options(cuaudit_test_headers PUBLIC -O0)
target_link_libraries(cuaudit_test_headers PUBLIC cuaudit_fmt GTest::gtest_main GTest::gmock rapidcheck)
target_precompile_headers(cuaudit_test_headers PRIVATE ${PROJECT_SOURCE_DIR}/cmake/standard_headers.h <gmock/gmock.h>)

# A GoogleTest executable, by default of all the folder's *_test.cpp. RapidCheck's seed is fixed, so that a run can be
# repeated.
function(cuaudit_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
  if(NOT ARG_SOURCES)
    file(GLOB ARG_SOURCES CONFIGURE_DEPENDS *_test.cpp)
  endif()
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} cuaudit_test_headers)
  target_precompile_headers(${name} REUSE_FROM cuaudit_test_headers)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${CUAUDIT_BATCH_SIZE})
  cuaudit_warnings(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" LABELS "${ARG_LABELS}")
endfunction()

add_library(cuaudit_fake_driver STATIC support/fake_driver.cpp support/fake_gpu.cpp support/fake_kernels.cpp)
target_compile_options(cuaudit_fake_driver PRIVATE -O0)
# The kernels have deadlines to meet.
set_source_files_properties(support/fake_kernels.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(cuaudit_fake_driver PUBLIC cuaudit_probe)
cuaudit_warnings(cuaudit_fake_driver)

file(GLOB suites RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
