// A kernel that silently never launches, so the input comes back as the output.
#include <cstdio>
#include <vector>

__global__ void scale(float* samples, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) samples[i] *= 10;
}

int main() {
  const int count = 1 << 20, threads = 2048;
  const size_t bytes = count * sizeof(float);
  std::vector<float> input(count), output(count);
  for (int i = 0; i < count; i++) input[i] = i + 1;

  float* d_samples = nullptr;
  cudaMalloc(&d_samples, bytes);
  cudaMemcpy(d_samples, input.data(), bytes, cudaMemcpyHostToDevice);
  scale<<<count / threads, threads>>>(d_samples, count);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  cudaMemcpy(output.data(), d_samples, bytes, cudaMemcpyDeviceToHost);
  cudaFree(d_samples);

  printf("ten times 1 2 3 4 is %g %g %g %g\n", output[0], output[1], output[2], output[3]);
}
