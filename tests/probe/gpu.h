// Starts CUDA as a program would, through a driver that is loaded at run time and so may be absent.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "core/probe/driver/driver.h"

namespace cuaudit::test {

// The calls that the probes themselves never make.
struct Gpu {
  probe::Lookup library;

  probe::DriverFunction<decltype(cuInit)> init{library, "cuInit"};
  probe::DriverFunction<decltype(cuDevicePrimaryCtxRetain)> retain_context{library, "cuDevicePrimaryCtxRetain"};
  probe::DriverFunction<decltype(cuCtxSetCurrent)> set_context{library, "cuCtxSetCurrent"};
  probe::DriverFunction<decltype(cuCtxSynchronize)> synchronize{library, "cuCtxSynchronize"};
  probe::DriverFunction<decltype(cuMemAlloc)> allocate{library, "cuMemAlloc_v2"};
  probe::DriverFunction<decltype(cuMemAllocHost)> allocate_pinned{library, "cuMemAllocHost_v2"};
  probe::DriverFunction<decltype(cuMemcpy)> copy{library, "cuMemcpy"};
  probe::DriverFunction<decltype(cuEventCreate)> create_event{library, "cuEventCreate"};
  probe::DriverFunction<decltype(cuEventRecord)> record_event{library, "cuEventRecord"};
  probe::DriverFunction<CUresult(float*, CUevent, CUevent)> elapsed_time{library, "cuEventElapsedTime"};
};

inline void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("the driver returned error " + std::to_string(result));
}

// Makes the first device's primary context current. Null if there is no usable GPU.
inline const Gpu* open_gpu() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (library == nullptr) return nullptr;
  static const Gpu gpu{probe::symbols_of(library)};
  CUcontext context = nullptr;
  if (gpu.init(0) != CUDA_SUCCESS || gpu.retain_context(&context, 0) != CUDA_SUCCESS) return nullptr;
  check(gpu.set_context(context));
  return &gpu;
}

// The memory lasts as long as the process.
inline Address device_block(const Gpu& gpu, Bytes size) {
  CUdeviceptr block = 0;
  check(gpu.allocate(&block, size));
  return Address{block};
}

}  // namespace cuaudit::test
