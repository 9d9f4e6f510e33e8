# What both the library and the command need. Each is compiled in, so that the results need only glibc.
find_package(CUDAToolkit 12 REQUIRED)
find_package(Threads REQUIRED)

# The packaged spdlog and fmt targets link shared objects, so their headers are used alone.
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
add_library(cuaudit_fmt INTERFACE)
target_include_directories(cuaudit_fmt SYSTEM INTERFACE ${FMT_INCLUDE_DIR})
find_path(SPDLOG_INCLUDE_DIR spdlog/spdlog.h REQUIRED)
add_library(cuaudit_spdlog INTERFACE)
target_include_directories(cuaudit_spdlog SYSTEM INTERFACE ${SPDLOG_INCLUDE_DIR})
target_compile_definitions(cuaudit_spdlog INTERFACE FMT_HEADER_ONLY)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY libxxhash.a REQUIRED)
add_library(cuaudit_xxhash INTERFACE)
target_include_directories(cuaudit_xxhash SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})
target_link_libraries(cuaudit_xxhash INTERFACE ${XXHASH_LIBRARY})

find_path(CUPTI_INCLUDE_DIR cupti_callbacks.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
set(CUAUDIT_API_HEADERS ${CUPTI_INCLUDE_DIR} CACHE PATH "CUPTI's headers that name the APIs; a newer toolkit's will do")
add_library(cuaudit_cuda_headers INTERFACE)
target_include_directories(cuaudit_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})

find_path(SANITIZER_INCLUDE_DIR sanitizer_patching.h PATH_SUFFIXES compute-sanitizer/include
  HINTS ${CUDAToolkit_BIN_DIR}/.. ENV SANITIZER_ROOT)
