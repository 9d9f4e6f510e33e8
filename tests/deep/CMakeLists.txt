add_library(cuaudit_host_patches STATIC ../support/host_patches.cpp)
target_compile_options(cuaudit_host_patches PRIVATE -fno-strict-aliasing)
target_link_libraries(cuaudit_host_patches PUBLIC cuaudit_probe)

cuaudit_unit_test(deep_tests LIBRARIES cuaudit_host_patches cuaudit_record)

# A division of 64 bits compiles to a call. With one in the patches, GCC's OpenACC kernels faulted when they read poison.
add_test(NAME deep.patches_have_no_wide_division
  COMMAND sh -c "\"$@\" -o patches.ptx && grep -q cuaudit_on_global patches.ptx && ! grep -E '(div|rem)[.][su]64' patches.ptx" sh
          ${CUDAToolkit_NVCC_EXECUTABLE} --ptx --compile-as-tools-patch -std=c++17 -O3 -arch=sm_80 -I${PROJECT_SOURCE_DIR}
          ${PROJECT_SOURCE_DIR}/core/probe/trace/patches.cu)
