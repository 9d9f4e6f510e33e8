// A heat solver prints NaN. Its time step is too long, so the values grow until they overflow.
// options: --deep
#include <cstdio>
#include <utility>
#include <vector>

constexpr int points = 256;

__global__ void diffuse(const float* now, float* next, float rate) {
  const int i = threadIdx.x;
  const bool edge = i == 0 || i == points - 1;
  next[i] = edge ? 0 : now[i] + rate * (now[i - 1] - 2 * now[i] + now[i + 1]);
}

int main() {
  std::vector<float> heat(points);
  heat[points / 2] = 100;
  float *d_now = nullptr, *d_next = nullptr;
  cudaMalloc(&d_now, points * sizeof(float));
  cudaMalloc(&d_next, points * sizeof(float));
  cudaMemcpy(d_now, heat.data(), points * sizeof(float), cudaMemcpyHostToDevice);
  for (int step = 0; step < 30; step++) {
    diffuse<<<1, points>>>(d_now, d_next, 10);  // stable only up to 0.5
    std::swap(d_now, d_next);
  }
  cudaMemcpy(heat.data(), d_now, points * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(d_now);
  cudaFree(d_next);
  printf("the heat in the middle is %g\n", heat[points / 2]);
}
