# Machine code for each generation that this toolkit knows, and PTX for the rest.
set(architectures 75 80 90)
if(CUDAToolkit_VERSION VERSION_LESS 13)
  list(PREPEND architectures 60 70)
endif()
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND architectures 100 120)
endif()
list(GET architectures 0 oldest)
list(TRANSFORM architectures REPLACE "(.+)" "-gencode=arch=compute_\\1,code=sm_\\1" OUTPUT_VARIABLE targets)

set(image ${CMAKE_CURRENT_BINARY_DIR}/digest_kernel.fatbin)
add_custom_command(OUTPUT ${image} DEPENDS digest_kernel.cu digest.h digest_lanes.h VERBATIM
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin -std=c++17 -O3 -Wno-deprecated-gpu-targets ${targets}
          -gencode=arch=compute_${oldest},code=compute_${oldest} -I${PROJECT_SOURCE_DIR}/src
          ${CMAKE_CURRENT_SOURCE_DIR}/digest_kernel.cu -o ${image})
set_source_files_properties(scratch.cpp PROPERTIES
  OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS CUAUDIT_KERNEL_IMAGE="${image}")

cuaudit_stage(probe SOURCES
  block_pool.cpp deep.cpp descriptors.cpp driver.cpp graphs.cpp heap.cpp host_digest.cpp host_memory.cpp
  immediate_reading.cpp kernels.cpp methods.cpp pieces.cpp places.cpp reading.cpp room.cpp sabotage.cpp
  scratch.cpp signature.cpp stacks.cpp verification.cpp workers.cpp)
target_link_libraries(cuaudit_probe PUBLIC cuaudit_cuda_headers cuaudit_xxhash Threads::Threads ${CMAKE_DL_LIBS})
# The library is loaded at start-up, so its thread-local variables can be reached without a call.
target_compile_options(cuaudit_probe PUBLIC -ftls-model=initial-exec)

foreach(instructions sse2 avx2 avx512f)
  cuaudit_stage(hash_${instructions} SOURCES chunk_hash.cpp)
  target_compile_options(cuaudit_hash_${instructions} PRIVATE -m${instructions})
  target_compile_definitions(cuaudit_hash_${instructions} PRIVATE CUAUDIT_CHUNK_HASH=hash_chunk_${instructions})
  target_link_libraries(cuaudit_hash_${instructions} PRIVATE cuaudit_xxhash)
  target_link_libraries(cuaudit_probe PRIVATE cuaudit_hash_${instructions})
endforeach()
# GCC 12 warns inside its own AVX-512 header.
target_compile_options(cuaudit_hash_avx512f PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
