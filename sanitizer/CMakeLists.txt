if(NOT SANITIZER_INCLUDE_DIR)
  message(WARNING "sanitizer.h was not found, so this build cannot trace kernels. Set SANITIZER_INCLUDE_DIR.")
  cuaudit_stage(sanitizer EXCEPT patcher subscriber)
  return()
endif()

# A patch must have machine code for the very GPU, and needs sm_70.
set(patched ${architectures})
list(FILTER patched EXCLUDE REGEX "^[56].$")
if(NOT CUAUDIT_ARCHITECTURES)
  list(APPEND patched 75 86 89)
  list(REMOVE_DUPLICATES patched)
endif()
list(TRANSFORM patched REPLACE "(.+)" "-gencode=arch=compute_\\1,code=sm_\\1" OUTPUT_VARIABLE targets)
set(image ${CMAKE_CURRENT_BINARY_DIR}/patches.fatbin)
set(probe ${PROJECT_SOURCE_DIR}/core/probe)
add_custom_command(OUTPUT ${image} VERBATIM
  DEPENDS ${probe}/trace/patches.cu ${probe}/trace/layout.h ${probe}/summary/patterns.h ${PROJECT_SOURCE_DIR}/core/trace/record.h
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin --compile-as-tools-patch -std=c++17 -O3 --threads 0
          -Wno-deprecated-gpu-targets ${targets} -I${PROJECT_SOURCE_DIR} ${probe}/trace/patches.cu -o ${image})
set_source_files_properties(patcher.cpp PROPERTIES
  OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS CUAUDIT_PATCH_IMAGE="${image}" SKIP_PRECOMPILE_HEADERS ON)

cuaudit_stage(sanitizer USES cupti platform probe process record EXCEPT absent)
target_include_directories(cuaudit_sanitizer SYSTEM PRIVATE ${SANITIZER_INCLUDE_DIR})
