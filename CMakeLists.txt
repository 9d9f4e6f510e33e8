cmake_minimum_required(VERSION 3.22)
project(cuaudit VERSION 0.1.0 DESCRIPTION "Audits the CUDA calls of an unmodified program" LANGUAGES C CXX)

option(CUAUDIT_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(CUAUDIT_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

foreach(stage model journal audit probe record cupti interpose report cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${stage}/CMakeLists.txt)
    add_subdirectory(src/${stage})
  endif()
endforeach()

if(CUAUDIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
