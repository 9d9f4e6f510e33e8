// With no usable GPU its allocation fails. It notices only when given an argument.
#include <cuda_runtime_api.h>

int main(int argc, char** argv) {
  void* buffer = NULL;
  if (argc == 2) return cudaMalloc(&buffer, 64) == cudaSuccess ? cudaFree(buffer) : 0;
  cudaMalloc(&buffer, 64);
  return 0;
}
