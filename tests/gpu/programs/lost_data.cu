// noop-copy and corrupt-copy. The programs are correct: --inject loses their data.
#include "runtime.h"

__device__ float table[count];

// bug-options: --inject drop:api=cudaMemcpy,nth=1
// verified: 2
FAULTY(upload_dropped) {
  float* data = device_buffer();
  cudaMemcpy(data, sequence().data(), bytes, up);  // expect: noop-copy
  return device_holds(data);
}

// bug-options: --inject cut:api=cudaMemcpy,nth=2
// verified: 2
FAULTY(download_cut) {
  float* data = device_sequence();
  Values result(count);
  cudaMemcpy(result.data(), data, bytes, down);  // expect: corrupt-copy
  return holds(result.data());
}

// bug-options: --inject flip:api=cudaMemcpyAsync,nth=1
// verified: 2
FAULTY(bit_flipped_in_pinned_upload) {
  float *data = device_buffer(), *staging = pinned_sequence();
  cudaStream_t stream = new_stream();
  cudaMemcpyAsync(data, staging, bytes, up, stream);  // expect: corrupt-copy
  cudaStreamSynchronize(stream);
  return device_holds(data);
}

// bug-options: --inject drop:api=cudaMemcpyAsync,nth=1
// verified: 2
FAULTY(pinned_download_dropped) {
  float *data = device_sequence(), *result = pinned_zeros();
  cudaStream_t stream = new_stream();
  cudaMemcpyAsync(result, data, bytes, down, stream);  // expect: noop-copy
  cudaStreamSynchronize(stream);
  return holds(result);
}

// bug-options: --inject cut:api=cudaMemcpy2D,nth=1
// verified: 2
FAULTY(pitched_upload_cut) {
  const Plane plane = device_plane();
  cudaMemcpy2D(plane.data, plane.pitch, sequence().data(), row_bytes, row_bytes, rows, up);  // expect: corrupt-copy
  return plane_holds(plane);
}

// bug-options: --inject drop:api=cudaMemcpy3D,nth=1
// verified: 2
FAULTY(volume_upload_dropped) {
  const cudaPitchedPtr volume = device_volume();
  Values values = sequence();
  const cudaMemcpy3DParms upload = volume_copy(volume, packed(values.data()), up);
  cudaMemcpy3D(&upload);  // expect: noop-copy
  return volume_holds(volume);
}

// bug-options: --inject flip:api=cudaMemcpyToSymbol,nth=1
// verified: 2
FAULTY(bit_flipped_in_a_symbol) {
  Values result(count);
  cudaMemcpyToSymbol(table, sequence().data(), bytes);  // expect: corrupt-copy
  cudaMemcpyFromSymbol(result.data(), table, bytes);
  return holds(result.data());
}

// bug-options: --inject drop:api=cudaMemcpyPeer,nth=1
// verified: 3
FAULTY(peer_copy_dropped) {
  float *from = device_sequence(), *to = device_buffer();
  cudaMemcpyPeer(to, 0, from, 0, bytes);  // expect: noop-copy
  return device_holds(to);
}

// bug-options: --inject cut:api=cudaMemcpyAsync,nth=1
// verified: 2
FAULTY(copy_into_managed_memory_cut) {
  float *data = device_sequence(), *managed = nullptr;
  cudaMallocManaged(&managed, bytes);
  std::fill_n(managed, count, 0.0F);
  cudaMemcpyAsync(managed, data, bytes, cudaMemcpyDefault);  // expect: corrupt-copy
  cudaDeviceSynchronize();
  return holds(managed);
}

// verified: 4
CORRECT(equal_data_copied_over_itself) {
  float* data = device_sequence();
  Values values = sequence();
  cudaMemcpy(data, values.data(), bytes, up);
  cudaMemcpy(values.data(), data, bytes, down);
  return device_holds(data);
}

// Later uploads from one line return before their digests have been taken.
// bug-options: --inject drop:api=cudaMemcpy,nth=40
// verified: 45
FAULTY(routine_upload_dropped) {
  const Values values = sequence(16 * count);
  float* data = device_buffer(16 * bytes);
  for (int step = 0; step < 44; step++) {
    cudaMemcpy(data, values.data(), 16 * bytes, up);  // expect: corrupt-copy
    twice<<<blocks, threads>>>(data);
  }
  return device_holds(data, 2);
}

// Such uploads share one launch when they follow each other, whatever their sizes.
// bug-options: --inject drop:api=cudaMemcpy,nth=106
// verified: 109
FAULTY(upload_dropped_in_a_routine_run) {
  const Values values = sequence(80 * count);
  float *first = device_buffer(16 * bytes), *second = device_buffer(80 * bytes), *third = device_buffer(17 * bytes);
  for (int step = 0; step < 36; step++) {
    cudaMemcpy(first, values.data(), 16 * bytes, up);  // expect: corrupt-copy
    cudaMemcpy(second, values.data(), 80 * bytes, up);
    cudaMemcpy(third, values.data(), 17 * bytes, up);
    twice<<<blocks, threads>>>(first);
  }
  return device_holds(first, 2);
}

// The last run has one upload. The wait must launch its held digest, so that the fill cannot get ahead of it.
// verified: 72
CORRECT(routine_run_is_cut_short_by_a_fill_in_another_stream) {
  const Values values = sequence(16 * count);
  float *first = device_buffer(16 * bytes), *second = device_buffer(16 * bytes);
  cudaStream_t other = nullptr;
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  for (int step = 0; step < 36; step++) {
    cudaMemcpy(first, values.data(), 16 * bytes, up);
    if (step < 35) cudaMemcpy(second, values.data(), 16 * bytes, up);
    cudaStreamSynchronize(nullptr);
  }
  cudaMemsetAsync(first, 0, 16 * bytes, other);
  return cudaStreamSynchronize(other) == cudaSuccess && device_holds(first, 0);
}

// verified: 44
CORRECT(routine_upload_is_cleared_at_once_in_another_stream) {
  const Values values = sequence(16 * count);
  float* data = device_buffer(16 * bytes);
  cudaStream_t other = nullptr;
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaEvent_t arrived = nullptr;
  cudaEventCreate(&arrived);
  for (int step = 0; step < 44; step++) cudaMemcpy(data, values.data(), 16 * bytes, up);
  cudaEventRecord(arrived);
  cudaStreamWaitEvent(other, arrived);
  cudaMemsetAsync(data, 0, 16 * bytes, other);
  return cudaStreamSynchronize(other) == cudaSuccess && device_holds(data, 0);
}
