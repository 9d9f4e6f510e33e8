// The least that a CUDA program does. With no usable GPU, it leaves a journal with findings.
__global__ void increment(int* value) { ++*value; }

int main() {
  int value = 1, *d_value = nullptr;
  cudaMalloc(&d_value, sizeof value);
  cudaMemcpy(d_value, &value, sizeof value, cudaMemcpyHostToDevice);
  increment<<<1, 1>>>(d_value);
  cudaMemcpy(&value, d_value, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(d_value);
}
