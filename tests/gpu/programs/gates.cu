// Correct programs in which the GPU waits for the host, so that a probe in the wrong place would be a deadlock.
#include <atomic>
#include <chrono>
#include <thread>

#include "kernel_gate.h"
#include "runtime.h"

constexpr size_t large_bytes = 8 << 20;

static char* large_pinned() {
  char* buffer = nullptr;
  cudaMallocHost(&buffer, large_bytes);
  std::fill_n(buffer, large_bytes, 1);
  return buffer;
}

static float* large_zeros() {
  float* buffer = device_buffer(large_bytes);
  cudaMemset(buffer, 0, large_bytes);
  cudaDeviceSynchronize();
  return buffer;
}

// alone: the gate has a time limit
// counted: 900
CORRECT(queue_filled_behind_a_gate) {
  float *from = large_zeros(), *to = large_zeros();
  cudaStream_t stream = new_stream();
  KernelGate gate;
  gate.close(stream);
  for (int i = 0; i < 900; i++) cudaMemcpyAsync(to, from, 1 << 20, across, stream);
  return gate.open() == cudaSuccess;
}

// alone: the gate has a time limit
// verified: 2
CORRECT(large_copies_behind_a_gate_beside_a_kernel) {
  float* data = large_zeros();
  char* host = large_pinned();
  cudaStream_t stream = new_stream();
  KernelGate gate;
  busy_stream();
  gate.close(stream);
  cudaMemcpyAsync(data, host, large_bytes, up, stream);
  cudaMemcpyAsync(host, data, large_bytes, down, stream);
  return gate.open() == cudaSuccess;
}

// alone: it fills the GPU
// verified: 1
// counted: 3
CORRECT(copies_while_a_kernel_fills_the_gpu) {
  float *data = large_zeros(), *message = device_buffer(), *small = pinned_sequence();
  char* host = large_pinned();
  cudaStream_t stream = new_stream();
  KernelGate gate;
  gate.fill_gpu();
  cudaMemcpyAsync(message, small, bytes, up, stream);
  cudaMemcpyAsync(data, host, large_bytes, up, stream);
  cudaMemcpyAsync(host, data, large_bytes, down, stream);
  cudaStreamSynchronize(stream);
  return gate.open() == cudaSuccess;
}

// Nothing in its signature shows that it waits.
__global__ void wait_for_round(int* round, int wanted, int* timed_out) {
  const long long start = nanoseconds();
  while (threadIdx.x == 0 && atomicAdd(round, 0) < wanted && *timed_out == 0) {
    __nanosleep(20'000);
    if (nanoseconds() - start > longest_wait) *timed_out = 1;
  }
  __syncthreads();
}

// alone: it fills the GPU
// counted: 17
CORRECT(later_kernel_fills_the_gpu_and_waits_for_an_upload) {
  constexpr int block = 512;
  float* data = large_zeros();
  char* host = large_pinned();
  int *on_host = nullptr, *flags = reinterpret_cast<int*>(large_zeros());
  cudaMallocHost(&on_host, sizeof(int));
  cudaStream_t copies = new_stream(), work = new_stream();
  const int grid = blocks_that_fit(wait_for_round, block);
  for (int round = 1; round <= 8; round++) {
    *on_host = round;
    cudaMemcpyAsync(data, host, large_bytes, up, copies);
    wait_for_round<<<grid, block, 0, work>>>(flags, round, flags + 1);
    cudaMemcpyAsync(flags, on_host, sizeof(int), up, copies);
    cudaDeviceSynchronize();
  }
  return cudaMemcpy(on_host, flags + 1, sizeof(int), down) == cudaSuccess && *on_host == 0;
}

// verified: 1
CORRECT(later_host_function_waits_for_a_download) {
  static std::atomic<bool> used{false}, timed_out{false};
  const cudaHostFn_t wait_until_used = [](void*) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (!used && !(timed_out = std::chrono::steady_clock::now() > deadline)) std::this_thread::yield();
  };
  float* data = large_zeros();
  char* host = large_pinned();
  cudaStream_t stream = busy_stream();
  cudaMemcpyAsync(host, data, large_bytes, down, stream);
  cudaLaunchHostFunc(new_stream(), wait_until_used, nullptr);
  cudaStreamSynchronize(stream);
  used = true;
  return cudaDeviceSynchronize() == cudaSuccess && !timed_out && host[0] == 0;
}

// options: --require-verified
FAULTY(process_ends_before_a_required_copy) {
  float *data = device_buffer(), *sent = pinned_sequence();
  cudaStream_t stream = busy_stream();
  cudaMemcpyAsync(data, sent, bytes, up, stream);  // expect: unverified-copy
  if (!fixed) std::_Exit(0);
  return cudaStreamSynchronize(stream) == cudaSuccess;
}
