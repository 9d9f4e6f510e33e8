// A second unit to link with kernels.cu. The seed in corpus/cubin is this file with -G -dopt on.
__device__ __forceinline__ void set(volatile int* flag) { *flag = 1; }

__global__ void small(int* flag) {
  if (*flag == 0) set(flag);
}
