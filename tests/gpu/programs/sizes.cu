// short-copy, pitch-mismatch and memset-value.
#include "runtime.h"

__device__ float lookup[count];

__global__ void read_lookup(float* out) { out[thread_index()] = lookup[thread_index()]; }

__global__ void sum_into_first(float* data) {
  for (int i = 1; i < count; i++) data[0] += data[i];
}

FAULTY(async_download_counts_elements) {
  float *data = device_buffer(), *result = pinned_zeros();
  generate<<<blocks, threads>>>(data);
  cudaMemcpyAsync(result, data, fixed ? bytes : count, down);  // expect: short-copy
  cudaDeviceSynchronize();
  return holds(result);
}

FAULTY(upload_takes_size_of_pointer) {
  float *values = pinned_sequence(), *data = device_buffer();
  cudaMemcpy(data, values, fixed ? bytes : sizeof values, up);  // expect: short-copy
  twice<<<blocks, threads>>>(data);
  return device_holds(data, 2);
}

FAULTY(symbol_upload_counts_elements) {
  const Values values = sequence();
  float* data = device_buffer();
  cudaMemcpyToSymbol(lookup, values.data(), fixed ? bytes : values.size());  // expect: short-copy
  read_lookup<<<blocks, threads>>>(data);
  return device_holds(data);
}

FAULTY(row_width_counts_elements) {
  const Plane plane = device_plane();
  const Values values = sequence(plane_count);
  const size_t width = fixed ? row_bytes : row_bytes / sizeof(float);
  cudaMemcpy2D(plane.data, plane.pitch, values.data(), row_bytes, width, rows, up);  // expect: short-copy
  return plane_holds(plane);
}

// verified: 5
CORRECT(upload_in_quarters) {
  const Values values = sequence();
  float* data = device_buffer();
  for (int at = 0; at < count; at += count / 4) cudaMemcpy(data + at, &values[at], bytes / 4, up);
  twice<<<blocks, threads>>>(data);
  return device_holds(data, 2);
}

// verified: 5
CORRECT(halo_exchange) {
  float* data = device_sequence();
  Values edge(threads);
  twice<<<blocks, threads>>>(data);
  cudaMemcpy(edge.data(), data, threads * sizeof(float), down);
  cudaMemcpy(data, edge.data(), threads * sizeof(float), up);
  cudaMemcpy(edge.data(), data + count - threads, threads * sizeof(float), down);
  twice<<<blocks, threads>>>(data);
  return device_holds(data, 4);
}

// verified: 3
CORRECT(scalars_of_a_reduction) {
  float *data = device_sequence(), pair[2] = {}, sum = 0;
  sum_into_first<<<1, 1>>>(data);
  cudaMemcpy(&sum, data, sizeof sum, down);
  cudaMemcpy(pair, data, sizeof pair, down);
  return sum == count * (count + 1) / 2 && pair[0] == sum;
}

FAULTY(padded_plane_uploaded_flat) {
  const Plane plane = device_plane();
  const Values values = sequence(plane_count);
  if (fixed) cudaMemcpy2D(plane.data, plane.pitch, values.data(), row_bytes, row_bytes, rows, up);
  if (!fixed) cudaMemcpy(plane.data, values.data(), row_bytes * rows, up);  // expect: pitch-mismatch
  return plane_holds(plane);
}

FAULTY(volume_downloaded_as_packed) {
  const cudaPitchedPtr volume = device_volume();
  Values values = sequence(plane_count), result(plane_count);
  const cudaMemcpy3DParms upload = volume_copy(volume, packed(values.data()), up);
  cudaMemcpy3D(&upload);
  cudaMemcpy3DParms download = volume_copy(packed(result.data()), volume, down);
  if (!fixed) download.srcPtr.pitch = row_bytes;
  cudaMemcpy3D(&download);  // expect: pitch-mismatch
  return result == values;
}

// verified: 4
CORRECT(whole_pitch_and_rectangle) {
  const Plane plane = device_plane_sequence(), clone = device_plane();
  cudaMemcpy(clone.data, plane.data, plane.pitch * rows, across);
  float corner[2][2] = {};
  const char* from = reinterpret_cast<char*>(clone.data + 1) + clone.pitch;
  cudaMemcpy2D(corner, sizeof corner[0], from, clone.pitch, sizeof corner[0], 2, down);
  return corner[0][0] == 52 && corner[1][1] == 103 && plane_holds(clone);
}

FAULTY(fill_with_the_bits_of_one) {
  float* data = device_buffer();
  cudaMemsetAsync(data, fixed ? 0 : 0x3f800000, bytes);  // expect: memset-value
  return device_holds(data, 0);
}

FAULTY(pitched_fill_with_a_thousand) {
  const Plane plane = device_plane();
  cudaMemset2D(plane.data, plane.pitch, fixed ? 100 : 1000, row_bytes, rows);  // expect: memset-value
  return cudaDeviceSynchronize() == cudaSuccess;
}

CORRECT(fill_values_that_fit) {
  float* data = device_buffer();
  for (const int value : {-1, 255, 0x7f7f7f7f, 0}) cudaMemset(data, value, bytes);
  return device_holds(data, 0);
}

FAULTY(fill_count_in_elements) {
  float* data = device_sequence();
  cudaMemset(data, 0, fixed ? bytes : count);  // expect: short-copy
  twice<<<blocks, threads>>>(data);
  return device_holds(data, 0);
}

FAULTY(only_download_is_empty) {
  float* data = device_buffer();
  Values result(count);
  generate<<<blocks, threads>>>(data);
  cudaMemcpy(result.data(), data, fixed ? bytes : 0, down);  // expect: short-copy
  return holds(result.data());
}
