// A kernel that runs until the host lets it end. It gives up after three seconds, so that a deadlock is a failure.
#pragma once

#include <cuda_runtime.h>

#include "gpu_time.h"

struct GateFlags {
  int opened;  // counts up
  int timed_out;
};

constexpr long long longest_wait = 3'000'000'000;

template <class Kernel>
int blocks_that_fit(Kernel kernel, int block_size) {
  int multiprocessors = 0, each = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, block_size, 0);
  return each * multiprocessors;
}

__global__ void wait_until_opened(volatile GateFlags* flags, int ticket) {
  if (threadIdx.x == 0) {
    for (const auto start = nanoseconds(); flags->opened < ticket; __nanosleep(20'000)) {
      if (nanoseconds() - start < longest_wait) continue;
      flags->timed_out = 1;
      break;
    }
  }
  __syncthreads();
}

class KernelGate {
 public:
  KernelGate() {
    cudaMallocHost(&flags_, sizeof(GateFlags));
    *flags_ = {};
    cudaStreamCreateWithFlags(&own_stream_, cudaStreamNonBlocking);
    all_blocks_ = blocks_that_fit(wait_until_opened, block_size);
  }

  cudaError_t close(cudaStream_t stream) { return launch(1, stream); }

  // Leaves no room for another kernel. Earlier work ends first.
  cudaError_t fill_gpu() {
    const cudaError_t status = cudaDeviceSynchronize();
    return status != cudaSuccess ? status : launch(all_blocks_, own_stream_);
  }

  // Waits for the gate's stream.
  cudaError_t open() {
    volatile GateFlags& flags = *flags_;
    flags.opened = ticket_;
    const cudaError_t status = cudaStreamSynchronize(stream_);
    return flags.timed_out != 0 ? cudaErrorTimeout : status;
  }

 private:
  static constexpr int block_size = 512;

  cudaError_t launch(int grid, cudaStream_t stream) {
    stream_ = stream;
    wait_until_opened<<<grid, block_size, 0, stream>>>(flags_, ++ticket_);
    return cudaGetLastError();
  }

  GateFlags* flags_ = nullptr;
  cudaStream_t own_stream_ = nullptr, stream_ = nullptr;
  int all_blocks_ = 0, ticket_ = 0;
};
