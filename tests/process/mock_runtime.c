// A runtime whose calls return STATUS, so that a test can tell which of two answered. With a STATUS of 0 it copies.
#include <string.h>

// By these cuaudit knows a runtime, and that its status codes are the current ones.
const char* cudaGetErrorName(int status) { return "mock"; }
void __cudaRegisterFatBinaryEnd(void** handle) {}

int cudaMalloc(void** buffer, size_t size) { return STATUS != 0 ? STATUS : 2; }

int cudaMemcpy(void* to, const void* from, size_t size, int kind) {
  if (STATUS == 0) memcpy(to, from, size);
  return STATUS;
}
