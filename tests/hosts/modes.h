// What the programs of these tests share. They run with no usable GPU, so every CUDA call fails.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <map>
#include <string>

using Modes = std::map<std::string, int (*)(char** arguments)>;

inline void ignore_a_failure() {
  void* buffer = nullptr;
  cudaMalloc(&buffer, 64);  // mark: ignored
  std::printf("buffer %p\n", buffer);
}

inline int run_mode(const Modes& modes, int argc, char** argv) { return argc < 2 ? 2 : modes.at(argv[1])(argv + 2); }
