// A buffer of zeros shows garbage from element 64 on. The upload is proved good, and the history points at the kernel.
// options: --copies --values --deep
#include <cstdio>
#include <vector>

constexpr int channels = 64, count = 256;

struct Layer {
  float bias[channels];
  float weights[count];
};

// The index of the bias should be i % channels. As it is, later threads add the weights.
__global__ void add_bias(float* activations, const float* bias) {
  const int i = threadIdx.x;
  activations[i] += bias[i];
}

int main() {
  Layer layer = {};
  for (int i = 0; i < count; i++) layer.weights[i] = 1e6F / (i + 3);
  std::vector<float> zeros(count), activations(count);

  Layer* d_layer = nullptr;
  float* d_activations = nullptr;
  cudaMalloc(&d_layer, sizeof layer);
  cudaMalloc(&d_activations, count * sizeof(float));
  cudaMemcpy(d_layer, &layer, sizeof layer, cudaMemcpyHostToDevice);
  cudaMemcpy(d_activations, zeros.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  add_bias<<<1, count>>>(d_activations, d_layer->bias);
  cudaMemcpy(activations.data(), d_activations, count * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(d_activations);
  cudaFree(d_layer);

  for (int i = 62; i < 66; i++) printf("activations[%d] = %g\n", i, activations[i]);
}
