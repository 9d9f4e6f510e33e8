// What the programs of these tests share. Unless WITH_GPU is set they see no GPU, so every CUDA call fails.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

using Modes = std::map<std::string, int (*)(char** arguments)>;

// Large enough to start the auditor's threads and its kernel.
inline bool round_trip_on_gpu() {
  const std::vector<char> sent(8 << 20, 'x');
  std::vector<char> back(sent.size());
  void* buffer = nullptr;
  return cudaMalloc(&buffer, sent.size()) == cudaSuccess &&
         cudaMemcpy(buffer, sent.data(), sent.size(), cudaMemcpyHostToDevice) == cudaSuccess &&
         cudaMemcpy(back.data(), buffer, sent.size(), cudaMemcpyDeviceToHost) == cudaSuccess && back == sent;
}

inline void ignore_a_failure() {
  void* buffer = nullptr;
  cudaMalloc(&buffer, size_t{1} << 50);  // mark: ignored
  std::printf("buffer %p\n", buffer);
  if (std::getenv("WITH_GPU") != nullptr) std::printf("round trip %d\n", round_trip_on_gpu());
}

inline int run_mode(const Modes& modes, int argc, char** argv) { return argc < 2 ? 2 : modes.at(argv[1])(argv + 2); }
