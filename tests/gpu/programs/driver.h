// A context, kernels and buffers for the scenarios on the driver API.
#pragma once

#include <cuda.h>

#include <algorithm>

#include "scenario.h"

inline constexpr char kernels_ptx[] = R"(
.version 6.3
.target sm_75
.address_size 64
.visible .global .align 4 .b8 weights[256];
.visible .entry twice(.param .u64 data) {
  .reg .u32 block, width, lane, index;
  .reg .u64 base, at;
  .reg .f32 value;
  ld.param.u64 base, [data];
  mov.u32 block, %ctaid.x;
  mov.u32 width, %ntid.x;
  mov.u32 lane, %tid.x;
  mad.lo.u32 index, block, width, lane;
  mad.wide.u32 at, index, 4, base;
  ld.global.f32 value, [at];
  add.f32 value, value, value;
  st.global.f32 [at], value;
  ret;
}
.visible .entry linger() {
  .reg .u64 now, end;
  .reg .pred early;
  mov.u64 end, %globaltimer;
  add.u64 end, end, 100000000;
again:
  mov.u64 now, %globaltimer;
  setp.lt.u64 early, now, end;
  @early bra again;
  ret;
})";

constexpr unsigned threads = 128, blocks = count / threads;

// Starts the driver and uploads the sequence to `data`.
struct Job {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction twice = nullptr, linger = nullptr;
  CUdeviceptr data = 0;
  void* arguments[1] = {&data};

  Job() {
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&module, kernels_ptx);
    cuModuleGetFunction(&twice, module, "twice");
    cuModuleGetFunction(&linger, module, "linger");
    cuMemAlloc(&data, bytes);
    cuMemcpyHtoD(data, sequence().data(), bytes);
    cuCtxSynchronize();
  }

  void run(CUstream stream = nullptr) {
    cuLaunchKernel(twice, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, nullptr);
  }
};

inline bool device_holds(CUdeviceptr data, float factor = 1) {
  Values values(count);
  cuMemcpyDtoH(values.data(), data, bytes);
  return holds(values.data(), factor);
}

inline CUdeviceptr device_buffer(size_t size = bytes) {
  CUdeviceptr buffer = 0;
  cuMemAlloc(&buffer, size);
  return buffer;
}

inline float* pinned_zeros() {
  void* buffer = nullptr;
  cuMemAllocHost(&buffer, bytes);
  std::fill_n(static_cast<float*>(buffer), count, 0.0F);
  return static_cast<float*>(buffer);
}

// It becomes the current one.
inline CUcontext new_context() {
  CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
  cuCtxCreate(&context, nullptr, 0, 0);
#else
  cuCtxCreate(&context, 0, 0);
#endif
  return context;
}

inline CUstream new_stream() {
  CUstream stream = nullptr;
  cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

inline CUDA_MEMCPY2D plane_upload(CUdeviceptr to, size_t pitch, const float* from) {
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST;
  copy.srcHost = from;
  copy.srcPitch = copy.WidthInBytes = row_bytes;
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.dstDevice = to;
  copy.dstPitch = pitch;
  copy.Height = rows;
  return copy;
}
