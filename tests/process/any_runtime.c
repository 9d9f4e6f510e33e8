// Declares the calls itself, so that it links against a runtime of any age. -Drun=main makes it a program.
#include <stdio.h>
#include <stdlib.h>

int cudaMalloc(void** buffer, size_t size);
int cudaMemcpy(void* to, const void* from, size_t size, int kind);

static int round_trip_on_gpu(void) {
  void* buffer = NULL;
  int sent = 7, back = 0;
  return cudaMalloc(&buffer, sizeof sent) == 0 && cudaMemcpy(buffer, &sent, sizeof sent, 1) == 0 &&
         cudaMemcpy(&back, buffer, sizeof sent, 2) == 0 && back == sent;
}

int run(void) {
  void* buffer = NULL;
  int value = 7;
  cudaMalloc(&buffer, (size_t)1 << 50);                                // mark: allocation
  printf("status %d\n", cudaMemcpy(&value, buffer, sizeof value, 2));  // mark: copy
  if (getenv("WITH_GPU") != NULL) printf("round trip %d\n", round_trip_on_gpu());
  return 0;
}
