// Doubles the brightness of a grey image and prints its mean, which should be 0.5.
#include <cstdio>
#include <vector>

__global__ void brighten(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}

__global__ void add_up(const float* image, float* total, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) *total += image[i];
}

int main() {
  const int n = 256 * 256;
  const std::vector<float> image(n, 0.25f);
  float *d_in, *d_out, *d_total, total = 0;
  cudaMalloc(&d_in, n * sizeof(float));
  cudaMalloc(&d_out, n * sizeof(float));
  cudaMalloc(&d_total, sizeof(float));
  cudaMemset(d_total, 0, sizeof(float));
  cudaMemcpy(d_in, image.data(), n, cudaMemcpyHostToDevice);

  brighten<<<n / 2048, 2048>>>(d_in, d_out, n);
  add_up<<<n / 256, 256>>>(d_out, d_total, n);

  cudaMemcpy(&total, d_total, sizeof(float), cudaMemcpyDeviceToHost);
  printf("mean %g\n", total / n);
  cudaFree(d_in);
  cudaFree(d_out);
  cudaFree(d_total);
}
