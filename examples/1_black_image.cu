// An old image filter whose checking macro is empty in release builds. The allocation fails and the output is black.
#include <cstdio>
#include <vector>

#ifdef DEBUG
#define CUDA_SAFE_CALL(call) \
  if (cudaError_t status = (call)) printf("%s\n", cudaGetErrorString(status))
#else
#define CUDA_SAFE_CALL(call) call
#endif

// One block sharpens one row in place.
__global__ void sharpen(unsigned char* pixels, int width) {
  unsigned char* row = pixels + blockIdx.x * width;
  const int x = threadIdx.x, value = 3 * row[x] - row[max(x - 1, 0)] - row[min(x + 1, width - 1)];
  __syncthreads();
  row[x] = min(255, max(0, value));
}

int main() {
  unsigned width = 640, height = 480, radius = 1;
  std::vector<unsigned char> image(width * height), result(width * height);
  for (size_t i = 0; i < image.size(); i++) image[i] = 64 + i % 128;

  // Filters with a radius above 2 need extra rows. For a radius of 1 this wraps around.
  const size_t extra_rows = radius - 2;
  unsigned char* d_pixels = nullptr;
  CUDA_SAFE_CALL(cudaMalloc(&d_pixels, (height + extra_rows) * width));
  CUDA_SAFE_CALL(cudaMemcpy(d_pixels, image.data(), image.size(), cudaMemcpyHostToDevice));
  sharpen<<<height, width>>>(d_pixels, width);
  CUDA_SAFE_CALL(cudaMemcpy(result.data(), d_pixels, result.size(), cudaMemcpyDeviceToHost));
  CUDA_SAFE_CALL(cudaFree(d_pixels));

  double brightness = 0;
  for (const unsigned char pixel : result) brightness += pixel;
  printf("mean brightness of the result: %.1f\n", brightness / result.size());
}
