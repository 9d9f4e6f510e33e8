// A runtime whose calls return STATUS, so that a test can tell which of two answered. With a STATUS of 0 it copies.
#include <string.h>

int cudaMalloc(void** buffer, size_t size) { return STATUS != 0 ? STATUS : 2; }

int cudaMemcpy(void* to, const void* from, size_t size, int kind) {
  if (STATUS == 0) memcpy(to, from, size);
  return STATUS;
}
