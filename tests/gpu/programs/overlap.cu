// Copies whose digests are taken while the program goes on, shared with the GPU, or taken beside other streams' work.
#include <atomic>
#include <thread>

#include "runtime.h"

constexpr int large_count = 16 << 20, rounds = 8;
constexpr size_t large_bytes = large_count * sizeof(float);

__device__ float mailbox[16];

struct Wide {
  float* out;
  char padding[512];
};

__global__ void generate_into(Wide wide) { wide.out[thread_index()] = thread_index() + 1; }

static float* large_pinned(float value) {
  float* buffer = nullptr;
  cudaMallocHost(&buffer, large_bytes);
  std::fill_n(buffer, large_count, value);
  return buffer;
}

static bool ends_with(const float* data, float value) {
  float last = 0;
  cudaMemcpy(&last, data + large_count - 1, sizeof last, down);
  return last == value;
}

// One of them is the last that the pool reads.
static void advance_the_ends(void* data) { static_cast<float*>(data)[large_count - 1] = ++*static_cast<float*>(data); }

// verified: 9
CORRECT(large_source_refilled_after_each_wait) {
  float *data = device_buffer(large_bytes), *staging = large_pinned(0);
  cudaStream_t stream = new_stream();
  for (int round = 0; round < rounds; round++) {
    cudaMemcpyAsync(data, staging, large_bytes, up, stream);
    cudaStreamSynchronize(stream);
    advance_the_ends(staging);
  }
  return ends_with(data, rounds - 1);
}

// verified: 9
CORRECT(large_source_refilled_by_a_callback) {
  float *data = device_buffer(large_bytes), *staging = large_pinned(0);
  cudaStream_t stream = new_stream();
  for (int round = 0; round < rounds; round++) {
    cudaMemcpyAsync(data, staging, large_bytes, up, stream);
    cudaLaunchHostFunc(stream, advance_the_ends, staging);
    cudaStreamSynchronize(stream);
  }
  return ends_with(data, rounds - 1);
}

// verified: 9
FAULTY(large_source_refilled_early_in_a_late_round) {
  float *data = device_buffer(large_bytes), *staging = large_pinned(0);
  cudaStream_t stream = busy_stream();
  for (int round = 0; round < rounds; round++) {
    const bool last = round == rounds - 1;
    if (last) linger<<<1, 1, 0, stream>>>();
    cudaMemcpyAsync(data, staging, large_bytes, up, stream);  // expect: in-flight-buffer
    if (fixed || !last) cudaStreamSynchronize(stream);
    std::fill_n(staging, large_count, round + 1.0F);
  }
  cudaStreamSynchronize(stream);
  return ends_with(data, rounds - 1);
}

// bug-options: --inject flip:api=cudaMemcpyAsync,nth=8
// verified: 8
FAULTY(bit_flipped_in_a_late_large_upload) {
  float *data = device_buffer(large_bytes), *staging = large_pinned(0);
  for (int round = 0; round < rounds; round++) {
    advance_the_ends(staging);
    cudaMemcpyAsync(data, staging, large_bytes, up);  // expect: corrupt-copy
    cudaStreamSynchronize(nullptr);
  }
  return ends_with(data, rounds);
}

static float* leave_uploads_in_flight() {
  float *data = device_buffer(large_bytes), *staging = large_pinned(1);
  for (int round = 0; round < 4 * rounds; round++) {
    cudaMemcpyAsync(data, staging, large_bytes, up);
    if (round < rounds) cudaStreamSynchronize(nullptr);
  }
  return staging;
}

// verified: 8
TRANSPARENT(exit_with_large_uploads_in_flight) { return leave_uploads_in_flight() != nullptr; }

// verified: 8
TRANSPARENT(free_with_large_uploads_in_flight) { return cudaFreeHost(leave_uploads_in_flight()) == cudaSuccess; }

// verified: 8
TRANSPARENT(reset_with_large_uploads_in_flight) {
  leave_uploads_in_flight();
  return cudaDeviceReset() == cudaSuccess;
}

// bug-options: --inject flip:api=cudaMemcpy,nth=2
// verified: 2
FAULTY(bit_flipped_in_a_large_pinned_download) {
  float *data = device_buffer(large_bytes), *sent = large_pinned(1), *back = large_pinned(0);
  cudaMemcpy(data, sent, large_bytes, up);
  cudaMemcpy(back, data, large_bytes, down);  // expect: corrupt-copy
  return std::equal(sent, sent + large_count, back);
}

// bug-options: --inject drop:api=cudaMemcpyAsync,nth=1
// verified: 2
FAULTY(pinned_download_dropped_beside_a_kernel_and_a_callback) {
  static std::atomic<bool> released{false};
  const cudaHostFn_t hold = [](void*) {
    while (!released) std::this_thread::yield();
  };
  float *data = device_sequence(), *result = pinned_zeros();
  cudaStream_t stream = new_stream();
  busy_stream();
  cudaLaunchHostFunc(new_stream(), hold, nullptr);
  cudaMemcpyAsync(result, data, bytes, down, stream);  // expect: noop-copy
  cudaStreamSynchronize(stream);
  released = true;
  return cudaDeviceSynchronize() == cudaSuccess && holds(result);
}

// bug-options: --inject drop:api=cudaMemcpyToSymbolAsync,nth=1
// verified: 1
FAULTY(few_bytes_dropped_beside_a_kernel) {
  const Values sent = sequence(16);
  Values back(sent.size());
  cudaStream_t stream = new_stream();
  cudaMemcpyFromSymbol(back.data(), mailbox, sizeof mailbox);
  busy_stream();
  cudaMemcpyToSymbolAsync(mailbox, sent.data(), sizeof mailbox, 0, up, stream);  // note: noop-copy
  return cudaDeviceSynchronize() == cudaSuccess;
}

// verified: 20
CORRECT(fresh_buffers_in_a_large_struct) {
  bool right = true;
  for (int round = 0; round < 20; round++) {
    const Wide wide{device_buffer()};
    generate_into<<<blocks, threads>>>(wide);
    right &= device_holds(wide.out);
  }
  return right;
}

// bug-options: --inject drop:api=cudaMemcpy,nth=3
// verified: 3
FAULTY(tiny_upload_dropped_after_an_equal_one) {
  float *first = device_buffer(), *second = device_buffer();
  const Values sent = sequence(100), zeros(100);
  cudaMemcpy(second, zeros.data(), 400, up);
  cudaMemcpy(first, sent.data(), 400, up);
  cudaMemcpy(second, sent.data(), 400, up);  // expect: noop-copy
  return true;
}

// bug-options: --inject drop:api=cudaMemcpy,nth=3
// verified: 3
FAULTY(tiny_download_dropped_after_an_earlier_one) {
  float* data = device_sequence();
  Values result(100);
  cudaMemcpy(result.data(), data, 400, down);
  twice<<<blocks, threads>>>(data);
  cudaMemcpy(result.data(), data, 400, down);  // expect: noop-copy
  return holds(result.data(), 2, 100);
}

// bug-options: --inject drop:api=cudaMemcpyAsync,nth=63
// options: --require-verified
// verified: 64
FAULTY(upload_dropped_among_32_streams) {
  constexpr size_t lanes = 32, size = large_bytes / lanes, lane_count = large_count / lanes;
  float *data = device_buffer(large_bytes), *sent = large_pinned(1), *back = large_pinned(0);
  cudaMemset(data, 0, large_bytes);
  cudaStreamSynchronize(busy_stream(cudaStreamDefault));
  for (size_t at = 0; at < large_count; at += lane_count) {
    cudaStream_t stream = new_stream();
    cudaMemcpyAsync(data + at, sent + at, size, up, stream);  // expect: noop-copy
    linger<<<1, 1, 0, stream>>>();
    cudaMemcpyAsync(back + at, data + at, size, down, stream);
  }
  cudaDeviceSynchronize();
  return std::equal(sent, sent + large_count, back);
}
