// Calls that cuaudit has no decoder for. With -DRUNTIME this is the runtime that answers them.
#include <stdio.h>

int cudaMemPrefetchAsync(const void* start, long size, int device, void* stream);
int cudaGraphAddMemcpyNodeToSymbol(long a, long b, long c, long d, long e, long f, long g, long h, long i);
int cudaFuncSetCacheConfig(const void* function, int config);

#ifdef RUNTIME
const char* cudaGetErrorName(int status) { return "mock"; }
void __cudaRegisterFatBinaryEnd(void** handle) {}

int cudaMemPrefetchAsync(const void* start, long size, int device, void* stream) { return 1; }
int cudaFuncSetCacheConfig(const void* function, int config) { return 0; }

int cudaGraphAddMemcpyNodeToSymbol(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
  printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g, h, i);
  return 0;
}
#else
int main(void) {
  for (int i = 0; i < 200; i++) cudaFuncSetCacheConfig(NULL, 0);
  cudaGraphAddMemcpyNodeToSymbol(1, 2, 3, 4, 5, 6, 7, 8, 9);
  cudaMemPrefetchAsync(NULL, 64, 0, NULL);  // mark: prefetch
  return 0;
}
#endif
