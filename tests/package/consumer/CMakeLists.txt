# A user's project. It takes cuaudit from the git repository in CUAUDIT_URL, or else from an installation.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

if(CUAUDIT_URL)
  include(FetchContent)
  FetchContent_Declare(cuaudit GIT_REPOSITORY ${CUAUDIT_URL} GIT_TAG ${CUAUDIT_TAG})
  FetchContent_MakeAvailable(cuaudit)
else()
  find_package(cuaudit 0.1 REQUIRED)
endif()

find_package(CUDAToolkit REQUIRED)
add_executable(app app.c)
target_link_libraries(app PRIVATE CUDA::cudart)

enable_testing()
cuaudit_add_test(NAME careful COMMAND app "with care")
cuaudit_add_test(NAME careless COMMAND app)
cuaudit_add_test(NAME tolerated COMMAND app OPTIONS --fail-on never --json "tolerated report.json")
