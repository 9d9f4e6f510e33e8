// Kernels, buffers and streams for the workloads that use several streams.
#pragma once

#include <cstring>
#include <vector>

#include "requests.cuh"

constexpr size_t mebibyte = 1 << 20;

__global__ void nothing() {}

__global__ void fill(float* values, size_t count, float value) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) values[i] = value;
}

__device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
  return now;
}

__device__ void spin_for(size_t microseconds) {
  for (const auto start = nanoseconds(); nanoseconds() - start < microseconds * 1000;) {
  }
}

__global__ void compute_for(size_t microseconds) { spin_for(microseconds); }

static char* on_device(size_t size) {
  char* block = nullptr;
  check(cudaMalloc(&block, size));
  check(cudaMemset(block, 0, size));
  check(cudaDeviceSynchronize());
  return block;
}

static char* pinned(size_t size) {
  char* block = nullptr;
  check(cudaMallocHost(&block, size));
  std::memset(block, 1, size);
  return block;
}

static std::vector<cudaStream_t> new_streams(size_t count, unsigned flags = cudaStreamNonBlocking) {
  std::vector<cudaStream_t> streams(count);
  for (cudaStream_t& stream : streams) check(cudaStreamCreateWithFlags(&stream, flags));
  return streams;
}

static void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}
