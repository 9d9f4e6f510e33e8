// out-of-bounds and wrong-pointer.
#include "runtime.h"

__constant__ float coefficients[64];

FAULTY(fill_past_the_end) {
  float* data = device_buffer();
  cudaMemset(data, 0, fixed ? bytes : bytes * sizeof(float));  // expect: out-of-bounds
  return device_holds(data, 0);
}

FAULTY(offset_in_bytes_on_a_float_pointer) {
  float *from = device_sequence(), *to = device_sequence();
  const size_t half = bytes / 2, offset = fixed ? count / 2 : count - 8;
  cudaMemcpyAsync(to + offset, from + count / 2, half, across);  // expect: out-of-bounds
  return device_holds(to);
}

FAULTY(one_row_too_many) {
  const Plane plane = device_plane();
  const Values values = sequence();
  const size_t height = fixed ? rows : rows + 1;
  cudaMemcpy2D(plane.data, plane.pitch, values.data(), row_bytes, row_bytes, height, up);  // expect: out-of-bounds
  return plane_holds(plane);
}

FAULTY(one_plane_too_many) {
  const cudaPitchedPtr volume = device_volume();
  Values values = sequence();
  cudaMemcpy3DParms upload = volume_copy(volume, packed(values.data()), up);
  if (!fixed) upload.extent.depth++;
  cudaMemcpy3D(&upload);  // expect: out-of-bounds
  return volume_holds(volume);
}

FAULTY(symbol_too_small) {
  const Values values = sequence();
  cudaMemcpyToSymbol(coefficients, values.data(), fixed ? sizeof coefficients : bytes);  // expect: out-of-bounds
  float back[64] = {};
  cudaMemcpyFromSymbol(back, coefficients, sizeof back);
  return holds(back, 1, 64);
}

FAULTY(peer_copy_into_a_smaller_buffer) {
  float *from = device_sequence(), *to = device_buffer(fixed ? bytes : bytes / 2);
  cudaMemcpyPeer(to, 0, from, 0, bytes);  // expect: out-of-bounds
  return cudaDeviceSynchronize() == cudaSuccess;
}

FAULTY(pinned_buffer_too_small) {
  float *data = device_sequence(), *result = nullptr;
  cudaMallocHost(&result, fixed ? bytes : count);
  cudaMemcpyAsync(result, data, bytes, down);  // expect: out-of-bounds
  cudaDeviceSynchronize();
  return holds(result, 1, count / 4);
}

// The overrun stays inside the allocator's rounding, so that the heap survives.
// bug-reports: "the block was allocated at"
FAULTY(heap_block_one_element_short) {
  float *data = device_sequence(), *result = new float[fixed ? count : count - 1];
  cudaMemcpy(result, data, bytes, down);  // expect: out-of-bounds
  return holds(result, 1, count - 1);
}

FAULTY(upload_reads_past_a_vector) {
  const Values values = sequence(fixed ? count : count - 16);
  float* data = device_buffer();
  cudaMemcpy(data, values.data(), bytes, up);  // expect: out-of-bounds
  return device_holds(data);
}

// verified: 5
CORRECT(slices_of_one_pool) {
  float* pool = device_buffer(4 * bytes);
  const Values values = sequence();
  for (int slice = 0; slice < 4; slice++) cudaMemcpy(pool + slice * count, values.data(), bytes, up);
  return device_holds(pool + 3 * count);
}

FAULTY(never_allocated) {
  float *values = pinned_sequence(), *data = fixed ? device_buffer() : nullptr;
  cudaMemcpyAsync(data, values, bytes, up);  // expect: wrong-pointer
  return cudaDeviceSynchronize() == cudaSuccess;
}

FAULTY(pitched_ends_swapped) {
  const Plane plane = device_plane_sequence();
  Values result(plane_count);
  const Plane host{result.data(), row_bytes}, to = fixed ? host : plane, from = fixed ? plane : host;
  cudaMemcpy2D(to.data, to.pitch, from.data, from.pitch, row_bytes, rows, down);  // expect: wrong-pointer
  return holds(result.data(), 1, plane_count);
}

FAULTY(download_from_the_pointers_address) {
  float *data = device_sequence(), first = 0;
  const void* from = fixed ? static_cast<void*>(data) : &data;
  cudaMemcpy(&first, from, sizeof first, down);  // expect: wrong-pointer
  return first == 1;
}

FAULTY(fill_of_host_memory) {
  Values values = sequence();
  float* data = device_sequence();
  cudaMemset(fixed ? data : values.data(), 0, bytes);  // expect: wrong-pointer
  return device_holds(data, 0);
}

FAULTY(wrong_kind_that_works) {
  float *from = device_sequence(), *to = device_buffer();
  const cudaError_t status = cudaMemcpy(to, from, bytes, fixed ? across : up);  // note: wrong-pointer
  require(status == cudaSuccess);
  return device_holds(to);
}
