// A round trip on a machine with no driver. The output keeps its old values.
#include <cstdio>

int main() {
  const int input[4] = {1, 2, 3, 4};
  int output[4] = {9, 9, 9, 9};

  int* d_values = nullptr;
  cudaMalloc(&d_values, sizeof input);
  cudaMemcpy(d_values, input, sizeof input, cudaMemcpyHostToDevice);
  cudaMemcpy(output, d_values, sizeof output, cudaMemcpyDeviceToHost);
  cudaFree(d_values);

  printf("sent 1 2 3 4, got back %d %d %d %d\n", output[0], output[1], output[2], output[3]);
}
