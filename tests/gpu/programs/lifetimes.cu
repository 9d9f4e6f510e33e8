// use-after-free, invalid-free and leak.
#include "runtime.h"

FAULTY(fill_after_free) {
  float* data = device_sequence();
  if (!fixed) cudaFree(data);
  cudaMemsetAsync(data, 0, bytes);  // expect: use-after-free
  return cudaDeviceSynchronize() == cudaSuccess;
}

FAULTY(pitched_download_after_free) {
  const Plane plane = device_plane_sequence();
  Values result(plane_count);
  if (!fixed) cudaFree(plane.data);
  cudaMemcpy2D(result.data(), row_bytes, plane.data, plane.pitch, row_bytes, rows, down);  // expect: use-after-free
  return holds(result.data(), 1, plane_count);
}

FAULTY(pooled_buffer_freed_before_its_download) {
  float *data = nullptr, *result = pinned_zeros();
  cudaStream_t stream = new_stream();
  cudaMallocAsync(&data, bytes, stream);
  generate<<<blocks, threads, 0, stream>>>(data);
  if (!fixed) cudaFreeAsync(data, stream);
  cudaMemcpyAsync(result, data, bytes, down, stream);  // expect: use-after-free
  cudaStreamSynchronize(stream);
  return holds(result);
}

FAULTY(launch_after_reset) {
  float* data = device_sequence();
  if (!fixed) cudaDeviceReset();
  twice<<<blocks, threads>>>(data);  // expect: use-after-free
  return cudaDeviceSynchronize() == cudaSuccess;
}

FAULTY(graph_outlives_its_buffer) {
  float *kept = device_sequence(), *scratch = device_sequence();
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] { twice<<<blocks, threads, 0, stream>>>(scratch); });
  if (!fixed) cudaFree(scratch);
  cudaGraphLaunch(graph, stream);  // expect: use-after-free
  cudaStreamSynchronize(stream);
  return device_holds(kept);
}

// verified: 8
CORRECT(address_reused) {
  bool right = cudaFree(nullptr) == cudaSuccess;
  for (int round = 0; round < 4; round++) {
    float* data = device_sequence();
    twice<<<blocks, threads>>>(data);
    right &= device_holds(data, 2);
    cudaFree(data);
  }
  return right;
}

FAULTY(pinned_buffer_freed_twice) {
  float* staging = pinned_sequence();
  cudaFreeHost(staging);
  if (fixed) staging = nullptr;
  cudaFreeHost(staging);  // expect: invalid-free
  return true;
}

FAULTY(free_of_an_advanced_pointer) {
  float* data = device_sequence();
  cudaFree(fixed ? data : data + threads);  // expect: invalid-free
  return true;
}

FAULTY(device_buffer_freed_as_pinned) {
  float* data = fixed ? pinned_sequence() : device_sequence();
  cudaFreeHost(data);  // expect: invalid-free
  return true;
}

FAULTY(heap_block_freed_as_device_memory) {
  Values values = sequence();
  float* data = device_sequence();
  cudaFree(fixed ? data : values.data());  // expect: invalid-free
  return true;
}

FAULTY(buffer_lost_each_frame) {
  for (int frame = 0; frame < 8; frame++) {
    float* data = nullptr;
    cudaMalloc(&data, bytes);  // note: leak
    generate<<<blocks, threads>>>(data);
    if (!device_holds(data)) return false;
    if (fixed) cudaFree(data);
  }
  return true;
}

FAULTY(scratch_lost_beside_a_freed_buffer) {
  for (int frame = 0; frame < 12; frame++) {
    float* scratch = nullptr;
    cudaMalloc(&scratch, bytes);  // expect: leak
    generate<<<blocks, threads>>>(scratch);
    cudaFree(device_buffer());
    if (fixed) cudaFree(scratch);
  }
  return true;
}
