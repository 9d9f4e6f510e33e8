// Kernels and buffers that the scenarios on the runtime API share.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

#include "gpu_time.h"
#include "scenario.h"

constexpr cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost, across = cudaMemcpyDeviceToDevice;
constexpr int threads = 128, blocks = count / threads;

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void twice(float* data) { data[thread_index()] *= 2; }

__global__ void generate(float* out) { out[thread_index()] = thread_index() + 1; }

__global__ void linger() {
  for (const long long start = nanoseconds(); nanoseconds() - start < 100'000'000;) __nanosleep(1000);
}

inline float* device_buffer(size_t size = bytes) {
  float* buffer = nullptr;
  cudaMalloc(&buffer, size);
  return buffer;
}

// Complete on return, which a plain upload from pageable memory need not be.
inline float* device_sequence() {
  float* buffer = device_buffer();
  cudaMemcpy(buffer, sequence().data(), bytes, up);
  cudaDeviceSynchronize();
  return buffer;
}

inline bool device_holds(const float* buffer, float factor = 1) {
  Values values(count);
  cudaMemcpy(values.data(), buffer, bytes, down);
  return holds(values.data(), factor);
}

inline float* pinned_zeros() {
  float* buffer = nullptr;
  cudaMallocHost(&buffer, bytes);
  std::fill_n(buffer, count, 0.0F);
  return buffer;
}

inline float* pinned_sequence() {
  float* buffer = pinned_zeros();
  number(buffer);
  return buffer;
}

struct Plane {
  float* data = nullptr;
  size_t pitch = 0;
};

inline Plane device_plane() {
  Plane plane;
  cudaMallocPitch(&plane.data, &plane.pitch, row_bytes, rows);
  return plane;
}

inline Plane device_plane_sequence() {
  const Plane plane = device_plane();
  cudaMemcpy2D(plane.data, plane.pitch, sequence().data(), row_bytes, row_bytes, rows, up);
  return plane;
}

inline bool plane_holds(const Plane& plane) {
  Values values(plane_count);
  cudaMemcpy2D(values.data(), row_bytes, plane.data, plane.pitch, row_bytes, rows, down);
  return holds(values.data(), 1, plane_count);
}

constexpr cudaExtent volume_extent{row_bytes, rows / planes, planes};

inline cudaPitchedPtr device_volume() {
  cudaPitchedPtr volume{};
  cudaMalloc3D(&volume, volume_extent);
  return volume;
}

inline cudaPitchedPtr packed(float* values) { return {values, row_bytes, row_bytes, volume_extent.height}; }

inline cudaMemcpy3DParms volume_copy(cudaPitchedPtr to, cudaPitchedPtr from, cudaMemcpyKind kind) {
  cudaMemcpy3DParms copy{};
  copy.dstPtr = to;
  copy.srcPtr = from;
  copy.extent = volume_extent;
  copy.kind = kind;
  return copy;
}

inline bool volume_holds(cudaPitchedPtr volume) {
  Values values(plane_count);
  const cudaMemcpy3DParms copy = volume_copy(packed(values.data()), volume, down);
  cudaMemcpy3D(&copy);
  return holds(values.data(), 1, plane_count);
}

inline cudaArray_t device_array() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array = nullptr;
  cudaMallocArray(&array, &format, row_bytes / sizeof(float), rows);
  return array;
}

inline bool array_holds(cudaArray_t array) {
  Values values(plane_count);
  cudaMemcpy2DFromArray(values.data(), row_bytes, array, 0, 0, row_bytes, rows, down);
  return holds(values.data(), 1, plane_count);
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

// A stream on which work stays pending for a while. The kernels are loaded first, as a later load would wait for it.
inline cudaStream_t busy_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, twice);
  cudaFuncGetAttributes(&attributes, generate);
  cudaStream_t stream = new_stream(flags);
  linger<<<1, 1, 0, stream>>>();
  return stream;
}

// Makes the work queued on `later` from now on wait for that queued on `earlier` so far.
inline void order(cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaEventRecord(event, earlier);
  cudaStreamWaitEvent(later, event);
  cudaEventDestroy(event);
}

template <class Work>
cudaGraphExec_t captured(cudaStream_t stream, Work work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  work();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  return executable;
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  cudaDeviceGetAttribute(&value, attribute, 0);
  return value;
}
