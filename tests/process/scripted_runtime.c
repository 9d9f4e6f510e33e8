// A runtime whose calls return `next_status`, which the program sets. A wait for the device never ends.
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

int next_status;

const char* cudaGetErrorName(int status) { return "scripted"; }
void __cudaRegisterFatBinaryEnd(void** handle) {}

int cudaSetDevice(int device) { return next_status; }
int cudaGetDeviceCount(int* count) { return next_status; }
int cudaMemGetInfo(size_t* available, size_t* total) { return next_status; }
int cudaMalloc(void** buffer, size_t size) {
  if (next_status == 0) *buffer = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return next_status;
}
int cudaFree(void* buffer) { return next_status; }
int cudaGetLastError(void) { return next_status; }
int cudaLaunchKernel(void) { return next_status; }
int cudaMemcpy(void* to, const void* from, size_t size, int kind) { return next_status; }
int cudaDeviceSynchronize(void) {
  for (;;) pause();
}

int cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                      int kind, void* stream) {
  return kind == 2 && stream == (void*)2 ? next_status : 1;
}
