// cuda-unavailable, unchecked-error and handled-error.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime.h"

constexpr size_t too_much = size_t{1} << 45;

// bug-env: CUDA_VISIBLE_DEVICES=-1
FAULTY(hidden_device) {
  Plane plane;
  cudaMallocPitch(&plane.data, &plane.pitch, row_bytes, rows);  // expect: cuda-unavailable
  cudaMemcpy2D(plane.data, plane.pitch, sequence().data(), row_bytes, row_bytes, rows, up);
  return plane_holds(plane);
}

FAULTY(worker_forked_late) {
  if (!fixed) cudaFree(device_buffer());
  if (fork() == 0) {
    float* buffer = nullptr;
    cudaMallocManaged(&buffer, bytes);  // expect: cuda-unavailable
    generate<<<blocks, threads>>>(buffer);
    std::exit(device_holds(buffer) ? 0 : 1);
  }
  int status = 0;
  return wait(&status) > 0 && status == 0;
}

FAULTY(handled_error_is_not_cleared) {
  float* data = nullptr;
  if (cudaMalloc(&data, too_much) != cudaSuccess) data = device_buffer();  // expect: stale-error
  if (fixed) cudaGetLastError();
  generate<<<blocks, threads>>>(data);
  return cudaGetLastError() == cudaSuccess && device_holds(data);
}

// env: CUDA_VISIBLE_DEVICES=-1
CORRECT(probe_then_cpu) {
  if (cudaSetDevice(0) == cudaSuccess) return false;
  return holds(sequence().data());
}

// bug-reports: cudaEventRecord
FAULTY(event_recorded_past_the_wrappers) {
  cudaFree(device_buffer());
  void* runtime = dlopen("libcudart.so", RTLD_NOW);
  require(runtime != nullptr);
  const auto create = reinterpret_cast<cudaError_t (*)(cudaEvent_t*)>(dlsym(runtime, "cudaEventCreate"));
  const auto record = reinterpret_cast<decltype(&cudaEventRecord)>(dlsym(runtime, "cudaEventRecord"));
  cudaEvent_t event = nullptr;
  if (create(&event) != cudaSuccess) return false;
  record(fixed ? event : nullptr, nullptr);  // expect: unchecked-error
  return fixed;
}

FAULTY(volume_too_large) {
  cudaPitchedPtr volume{};
  const cudaExtent extent = fixed ? volume_extent : cudaExtent{1 << 15, 1 << 15, 1 << 15};
  cudaMalloc3D(&volume, extent);  // expect: unchecked-error
  Values values = sequence();
  const cudaMemcpy3DParms upload = volume_copy(volume, packed(values.data()), up);
  cudaMemcpy3D(&upload);
  return volume_holds(volume);
}

FAULTY(array_too_wide) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array = nullptr;
  cudaMallocArray(&array, &format, fixed ? 512 : 1 << 24, 512);  // expect: unchecked-error
  return array != nullptr;
}

FAULTY(device_that_is_not_there) {
  cudaSetDevice(fixed ? 0 : 99);  // expect: unchecked-error
  return device_holds(device_sequence());
}

FAULTY(status_of_loop_kept_only_last) {
  float* buffers[3] = {};
  const size_t sizes[3] = {bytes, fixed ? bytes : too_much, bytes};
  for (int i = 0; i < 3; i++) cudaMalloc(&buffers[i], sizes[i]);  // expect: unchecked-error
  return buffers[1] != nullptr;
}

FAULTY(complains_and_carries_on) {
  float* buffer = nullptr;
  const cudaError_t status = cudaMallocAsync(&buffer, fixed ? bytes : too_much, nullptr);  // expect: unchecked-error
  if (status != cudaSuccess) std::fputs("warning: out of memory\n", stderr);
  cudaMemcpy(buffer, sequence().data(), bytes, up);
  return device_holds(buffer);
}

FAULTY(retries_smaller) {
  float* buffer = nullptr;
  size_t size = fixed ? bytes : too_much;
  while (cudaMalloc(&buffer, size) == cudaErrorMemoryAllocation) size = bytes;  // note: handled-error
  generate<<<blocks, threads>>>(buffer);
  return device_holds(buffer);
}

#define GIVE_UP_UNLESS(call)                                               \
  do {                                                                     \
    const cudaError_t status = (call);                                     \
    if (status != cudaSuccess) return status == cudaErrorMemoryAllocation; \
  } while (false)

CORRECT(checking_macro) {
  float* buffer = nullptr;
  GIVE_UP_UNLESS(cudaMalloc(&buffer, too_much));
  return false;
}

CORRECT(status_read_by_peeking) {
  float* buffer = nullptr;
  cudaMalloc(&buffer, too_much);
  return cudaPeekAtLastError() == cudaErrorMemoryAllocation && cudaGetLastError() == cudaErrorMemoryAllocation;
}

CORRECT(failed_query_without_consequence) {
  int lanes = 32;
  cudaDeviceGetAttribute(&lanes, cudaDevAttrWarpSize, 99);
  return device_holds(device_sequence());
}

CORRECT(not_ready_ignored) {
  cudaStream_t stream = busy_stream();
  cudaStreamQuery(stream);
  return cudaStreamSynchronize(stream) == cudaSuccess;
}

FAULTY(time_taken_too_early) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  cudaStream_t stream = busy_stream();
  cudaEventRecord(stop, stream);
  if (fixed) cudaEventSynchronize(stop);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);  // expect: unchecked-error
  cudaStreamSynchronize(stream);
  return milliseconds > 0;
}

CORRECT(time_is_polled_for) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  cudaEventRecord(stop, busy_stream());
  float milliseconds = 0;
  while (cudaEventElapsedTime(&milliseconds, start, stop) == cudaErrorNotReady) usleep(1000);
  return milliseconds > 0;
}
