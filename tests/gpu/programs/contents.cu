// lost-result, uninitialized-read and redundant-copy.
#include "runtime.h"

__global__ void generate_through(float* const* table) { table[blockIdx.x][threadIdx.x] = thread_index() + 1; }

__global__ void generate_rows(float* out, size_t pitch) {
  out[blockIdx.x * pitch / sizeof(float) + threadIdx.x] = thread_index() + 1;
}

__global__ void clear(float* out) { out[thread_index()] = 0; }

FAULTY(last_copy_goes_the_wrong_way) {
  float *data = device_buffer(), *result = pinned_zeros();
  generate<<<blocks, threads>>>(data);
  cudaMemcpyAsync(fixed ? result : data, fixed ? data : result, bytes, cudaMemcpyDefault);  // expect: lost-result
  cudaDeviceSynchronize();
  cudaFree(data);
  return holds(result);
}

FAULTY(pitched_result_overwritten) {
  const Plane plane = device_plane();
  const Values result(plane_count);
  generate_rows<<<rows, row_bytes / sizeof(float)>>>(plane.data, plane.pitch);
  if (fixed) return plane_holds(plane);
  cudaMemcpy2D(plane.data, plane.pitch, result.data(), row_bytes, row_bytes, rows, up);  // expect: lost-result
  return holds(result.data(), 1, plane_count);
}

// verified: 4
CORRECT(input_restored_between_timed_runs) {
  const Values values = sequence();
  float* data = device_buffer();
  for (int run = 0; run < 3; run++) {
    cudaMemcpy(data, values.data(), bytes, up);
    twice<<<blocks, threads>>>(data);
  }
  return device_holds(data, 2);
}

FAULTY(ping_pong_ends_on_the_other_buffer) {
  float *buffers[2] = {device_buffer(), device_buffer()}, *result = pinned_zeros();
  generate<<<blocks, threads>>>(buffers[0]);
  cudaMemcpyAsync(result, buffers[fixed ? 0 : 1], bytes, down);  // expect: uninitialized-read
  cudaDeviceSynchronize();
  return holds(result);
}

FAULTY(plane_never_filled) {
  const Plane plane = fixed ? device_plane_sequence() : device_plane();
  Values result(plane_count);
  cudaMemcpy2D(result.data(), row_bytes, plane.data, plane.pitch, row_bytes, rows, down);  // expect: uninitialized-read
  return holds(result.data(), 1, plane_count);
}

// options: --deep
FAULTY(grid_covers_half) {
  float* data = device_buffer();
  Values result(count);
  generate<<<fixed ? blocks : blocks / 2, threads>>>(data);  // expect: partial-write
  cudaMemcpy(result.data(), data, bytes, down);              // expect: uninitialized-read
  return holds(result.data());
}

static bool fill_through_a_table() {
  float *data = device_buffer(), *table[blocks], **device_table = nullptr;
  for (int row = 0; row < blocks; row++) table[row] = data + row * threads;
  cudaMalloc(&device_table, sizeof table);
  cudaMemcpy(device_table, table, sizeof table, up);
  generate_through<<<blocks, threads>>>(device_table);
  return device_holds(data);
}

// verified: 2
CORRECT(written_through_a_table) { return fill_through_a_table(); }

// options: --deep
CORRECT(written_through_a_table_deep) { return fill_through_a_table(); }

// options: --deep
CORRECT(padding_downloaded_too) {
  const Plane plane = device_plane();
  generate_rows<<<rows, row_bytes / sizeof(float)>>>(plane.data, plane.pitch);
  Values result(plane.pitch * rows / sizeof(float));
  cudaMemcpy(result.data(), plane.data, plane.pitch * rows, down);
  return holds(result.data(), 1, row_bytes / sizeof(float));
}

// options: --deep
CORRECT(true_zeros) {
  float* data = device_buffer();
  clear<<<blocks, threads>>>(data);
  return device_holds(data, 0);
}

// verified: 3
FAULTY(constants_uploaded_every_step) {
  const Values values = sequence();
  float* data = device_buffer();
  for (int step = 0; step < (fixed ? 1 : 32); step++) {
    cudaMemcpy(data, values.data(), bytes, up);  // note: redundant-copy
  }
  return device_holds(data) && device_holds(data);
}
