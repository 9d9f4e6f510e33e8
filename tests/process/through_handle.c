// Starts CUDA by a call that a wrapper sees. Then it makes a launch that none sees, through a handle of the runtime
// that the argument names. The runtime refuses that launch without calling the driver.
#include <dlfcn.h>
#include <stdio.h>

typedef struct {
  unsigned x, y, z;
} Dim3;
typedef int Launch(const void* kernel, Dim3 grid, Dim3 block, void** arguments, size_t shared, void* stream);

int cudaMalloc(void** buffer, size_t size);

int main(int argc, char** argv) {
  void* buffer = NULL;
  if (argc != 2 || cudaMalloc(&buffer, 4) != 0) return 1;
  Launch* launch = (Launch*)dlsym(dlopen(argv[1], RTLD_NOW), "cudaLaunchKernel");
  const Dim3 one = {1, 1, 1};
  launch(NULL, one, one, NULL, 0, NULL);  // mark: launch
  return puts("launched") < 0;
}
