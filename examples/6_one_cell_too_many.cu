// A kernel tests its index with <=, and so zeroes the first weight of the next buffer. Here a redzone takes it.
// options: --deep
// flags: -lineinfo
#include <cstdio>
#include <vector>

constexpr int cells = 1024;

__global__ void clear(float* field, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= count) field[i] = 0;
}

int main() {
  std::vector<float> weights(cells, 1);
  float *d_field = nullptr, *d_weights = nullptr;
  cudaMalloc(&d_field, cells * sizeof(float));
  cudaMalloc(&d_weights, cells * sizeof(float));
  cudaMemcpy(d_weights, weights.data(), cells * sizeof(float), cudaMemcpyHostToDevice);
  clear<<<cells / 256 + 1, 256>>>(d_field, cells);
  cudaMemcpy(weights.data(), d_weights, cells * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(d_field);
  cudaFree(d_weights);
  printf("the first weight is %g\n", weights[0]);
}
