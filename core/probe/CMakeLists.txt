list(TRANSFORM architectures REPLACE "(.+)" "-gencode=arch=compute_\\1,code=sm_\\1" OUTPUT_VARIABLE targets)

set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
add_custom_command(OUTPUT ${image} VERBATIM
  DEPENDS kernels.cu digest/digest_kernel.cuh digest/digest.h digest/digest_lanes.h summary/summary_kernel.cuh
          summary/tally.h summary/moments.h summary/patterns.h
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin -std=c++17 -O3 --threads 0 -Xfatbin -compress-all -Wno-deprecated-gpu-targets ${targets}
          -gencode=arch=compute_${oldest_architecture},code=compute_${oldest_architecture} -I${PROJECT_SOURCE_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${image})
set_source_files_properties(verify/scratch.cpp PROPERTIES
  OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS CUAUDIT_KERNEL_IMAGE="${image}" SKIP_PRECOMPILE_HEADERS ON)

cuaudit_stage(probe USES decode platform state trace EXCEPT digest/chunk_hash.cpp)
target_link_libraries(cuaudit_probe PUBLIC cuaudit_xxhash)

foreach(instructions sse2 avx2 avx512f)
  add_library(cuaudit_hash_${instructions} STATIC digest/chunk_hash.cpp)
  cuaudit_product_options(cuaudit_hash_${instructions})
  target_compile_options(cuaudit_hash_${instructions} PRIVATE -m${instructions})
  target_compile_definitions(cuaudit_hash_${instructions} PRIVATE CUAUDIT_CHUNK_HASH=hash_chunk_${instructions})
  target_link_libraries(cuaudit_hash_${instructions} PRIVATE cuaudit_xxhash)
  target_link_libraries(cuaudit_probe PRIVATE cuaudit_hash_${instructions})
endforeach()
# GCC 12 warns inside its own AVX-512 header.
target_compile_options(cuaudit_hash_avx512f PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
