// Reads lines of "WORKLOAD ITERATIONS" and answers each with "result" and the seconds that one iteration took.
// The program stays alive between them, so that the driver can alternate between processes under different tools.
// The names `pid` and `device_bytes` ask for those numbers instead.
#pragma once

#include <cuda_runtime.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "workloads: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

inline double device_bytes_in_use() {
  size_t available = 0, total = 0;
  check(cudaMemGetInfo(&available, &total));
  return static_cast<double>(total - available);
}

// A workload may set this to a wait that is not to be timed.
inline void (*after_timing)() = nullptr;

inline void answer_requests(const std::map<std::string, void (*)(long)>& workloads) {
  std::string name;
  for (long iterations = 0; std::cin >> name >> iterations;) {
    if (name == "device_bytes") {
      std::printf("result %.0f\n", device_bytes_in_use());
    } else if (name == "pid") {
      std::printf("result %d\n", getpid());
    } else {
      const auto start = std::chrono::steady_clock::now();
      workloads.at(name)(iterations);
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      if (after_timing != nullptr) after_timing();
      std::printf("result %g\n", taken.count() / iterations);
    }
    std::fflush(stdout);
  }
}
