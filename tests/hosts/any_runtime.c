// Declares the calls itself, so that it links against a runtime of any age. -Drun=main makes it a program.
#include <stdio.h>

int cudaMalloc(void** buffer, size_t size);
int cudaMemcpy(void* to, const void* from, size_t size, int kind);

int run(void) {
  void* buffer = NULL;
  int value = 7;
  cudaMalloc(&buffer, sizeof value);                                   // mark: allocation
  printf("status %d\n", cudaMemcpy(&value, buffer, sizeof value, 2));  // mark: copy
  return 0;
}
