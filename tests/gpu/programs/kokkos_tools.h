// As much of Kokkos as a tool sees: the functions that set its callbacks, and a View with a header in front of it.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

struct Kokkos_Profiling_SpaceHandle {
  char name[64];
};
struct Kokkos_Tools_ToolSettings {
  bool requires_global_fencing;
};

struct KokkosTools {
  using Settings = void (*)(std::uint32_t, Kokkos_Tools_ToolSettings*);
  using Allocate = void (*)(Kokkos_Profiling_SpaceHandle, const char*, const void*, std::uint64_t);
  using Begin = void (*)(const char*, std::uint32_t, std::uint64_t*);
  using End = void (*)(std::uint64_t);

  Settings settings;
  Allocate allocate;
  Begin begin;
  End end;

  bool fences() const {
    Kokkos_Tools_ToolSettings asked{true};
    if (settings != nullptr) settings(1, &asked);
    return begin != nullptr && asked.requires_global_fencing;
  }
};
inline KokkosTools kokkos_tools;

namespace Kokkos::Tools::Experimental {
void set_request_tool_settings_callback(KokkosTools::Settings callback) { kokkos_tools.settings = callback; }
void set_allocate_data_callback(KokkosTools::Allocate callback) { kokkos_tools.allocate = callback; }
void set_begin_parallel_for_callback(KokkosTools::Begin callback) { kokkos_tools.begin = callback; }
void set_end_parallel_for_callback(KokkosTools::End callback) { kokkos_tools.end = callback; }
void set_begin_parallel_reduce_callback(KokkosTools::Begin) {}
void set_end_parallel_reduce_callback(KokkosTools::End) {}
void set_begin_parallel_scan_callback(KokkosTools::Begin) {}
void set_end_parallel_scan_callback(KokkosTools::End) {}
}  // namespace Kokkos::Tools::Experimental

class View {
 public:
  View(const char* label, size_t size) {
    const char header[header_size] = {};
    cudaMalloc(&block_, header_size + size);
    if (kokkos_tools.allocate != nullptr) kokkos_tools.allocate({"Cuda"}, label, block_, size);
    cudaMemcpy(block_, header, header_size, cudaMemcpyHostToDevice);
    data = reinterpret_cast<float*>(block_ + header_size);
  }
  View(const View&) = delete;
  ~View() { cudaFree(block_); }

  float* data = nullptr;

 private:
  static constexpr size_t header_size = 128;

  char* block_ = nullptr;
};

class LabelledKernel {
 public:
  explicit LabelledKernel(const char* label) {
    constexpr std::uint32_t on_cuda = 2U << 24U;
    if (kokkos_tools.begin != nullptr) kokkos_tools.begin(label, on_cuda, &id_);
  }
  LabelledKernel(const LabelledKernel&) = delete;
  ~LabelledKernel() {
    if (kokkos_tools.end != nullptr) kokkos_tools.end(id_);
  }

 private:
  std::uint64_t id_ = 0;
};
