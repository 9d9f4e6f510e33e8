// Every thread adds to one total with no atomic, so the dot product is too small, and differs from run to run.
// options: --deep
// flags: -lineinfo
#include <cstdio>
#include <vector>

constexpr int count = 4096;

__global__ void dot(const float* left, const float* right, float* total) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  *total = *total + left[i] * right[i];
}

int main() {
  const std::vector<float> ones(count, 1);
  float *d_left = nullptr, *d_right = nullptr, *d_total = nullptr, total = 0;
  cudaMalloc(&d_left, count * sizeof(float));
  cudaMalloc(&d_right, count * sizeof(float));
  cudaMalloc(&d_total, sizeof(float));
  cudaMemcpy(d_left, ones.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(d_right, ones.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemset(d_total, 0, sizeof(float));
  dot<<<count / 256, 256>>>(d_left, d_right, d_total);
  cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  for (float* buffer : {d_left, d_right, d_total}) cudaFree(buffer);
  printf("the dot product is %g, and should be %d\n", total, count);
}
