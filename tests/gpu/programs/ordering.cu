// in-flight-buffer, unsynced-copy, stream-race and pageable-async.
#include <atomic>
#include <thread>

#include "runtime.h"

__device__ float weights[count];

__global__ void await_flag(const volatile int* flag) {
  for (const long long start = nanoseconds(); *flag == 0 && nanoseconds() - start < 10'000'000'000;) __nanosleep(1000);
}

FAULTY(pitched_source_refilled_early) {
  const auto [data, pitch] = device_plane_sequence();
  float* staging = pinned_sequence();
  cudaDeviceSynchronize();
  cudaStream_t stream = busy_stream();
  cudaMemcpy2DAsync(data, pitch, staging, row_bytes, row_bytes, rows, up, stream);  // expect: in-flight-buffer
  if (fixed) cudaStreamSynchronize(stream);
  std::fill_n(staging, count, -1.0F);
  cudaStreamSynchronize(stream);
  return plane_holds({data, pitch});
}

FAULTY(symbol_source_refilled_early) {
  float* staging = pinned_sequence();
  cudaMemcpyToSymbol(weights, Values(count).data(), bytes);
  cudaDeviceSynchronize();
  cudaStream_t stream = busy_stream();
  cudaMemcpyToSymbolAsync(weights, staging, bytes, 0, up, stream);  // expect: in-flight-buffer
  if (fixed) cudaStreamSynchronize(stream);
  staging[7] = -1;
  cudaStreamSynchronize(stream);
  cudaMemcpyFromSymbol(staging, weights, bytes);
  return holds(staging);
}

// verified: 3
FAULTY(pageable_source_reused_at_once) {
  float *data = device_sequence(), *pinned = pinned_sequence();
  Values pageable = sequence();
  cudaStream_t stream = new_stream();
  cudaMemcpyAsync(data, fixed ? pinned : pageable.data(), bytes, up, stream);  // note: pageable-async
  pageable.assign(count, -1);
  cudaStreamSynchronize(stream);
  return device_holds(data);
}

// verified: 4
CORRECT(staging_buffer_reused_in_stream_order) {
  float *first = device_sequence(), *second = device_buffer(), *staging = pinned_zeros();
  cudaStream_t stream = busy_stream();
  twice<<<blocks, threads, 0, stream>>>(first);
  cudaMemcpyAsync(staging, first, bytes, down, stream);
  twice<<<blocks, threads, 0, stream>>>(staging);
  cudaMemcpyAsync(second, staging, bytes, up, stream);
  cudaStreamSynchronize(stream);
  return device_holds(second, 4);
}

FAULTY(waits_for_the_wrong_stream) {
  float *data = device_sequence(), *result = pinned_zeros();
  cudaStream_t other = new_stream(), stream = busy_stream();
  cudaMemcpyAsync(result, data, bytes, down, stream);  // expect: unsynced-copy
  cudaStreamSynchronize(fixed ? stream : other);
  return holds(result);
}

FAULTY(event_recorded_before_the_download) {
  float *data = device_sequence(), *result = pinned_zeros();
  cudaEvent_t done = nullptr;
  cudaEventCreate(&done);
  cudaStream_t stream = busy_stream();
  if (!fixed) cudaEventRecord(done, stream);
  cudaMemcpy2DAsync(result, bytes / 4, data, bytes / 4, bytes / 4, 4, down, stream);  // expect: unsynced-copy
  if (fixed) cudaEventRecord(done, stream);
  cudaEventSynchronize(done);
  return holds(result);
}

// verified: 2
CORRECT(download_polled_through_an_event) {
  float *data = device_sequence(), *result = pinned_zeros();
  cudaEvent_t done = nullptr;
  cudaEventCreate(&done);
  cudaStream_t stream = new_stream();
  cudaMemcpyAsync(result, data, bytes, down, stream);
  cudaEventRecord(done, stream);
  while (cudaEventQuery(done) == cudaErrorNotReady) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return holds(result);
}

CORRECT(download_announced_by_a_host_function) {
  float *data = device_sequence(), *result = pinned_zeros();
  static std::atomic<bool> arrived{false};
  cudaStream_t stream = busy_stream();
  cudaMemcpyAsync(result, data, bytes, down, stream);
  const cudaHostFn_t announce = [](void*) { arrived = true; };
  cudaLaunchHostFunc(stream, announce, nullptr);
  while (!arrived) std::this_thread::yield();
  return holds(result);
}

FAULTY(download_overtakes_the_kernel) {
  float *data = device_sequence(), *result = pinned_zeros();
  cudaStream_t transfer = new_stream(cudaStreamDefault), compute = busy_stream(cudaStreamDefault);
  twice<<<blocks, threads, 0, compute>>>(data);
  if (fixed) order(compute, transfer);
  cudaMemcpyAsync(result, data, bytes, down, transfer);  // expect: stream-race
  cudaDeviceSynchronize();
  return holds(result, 2);
}

FAULTY(upload_overtakes_a_download) {
  float *data = device_sequence(), *result = pinned_zeros(), *next = pinned_zeros();
  cudaStream_t inward = new_stream(), outward = busy_stream();
  cudaMemcpyAsync(result, data, bytes, down, outward);
  if (fixed) order(outward, inward);
  cudaMemcpyAsync(data, next, bytes, up, inward);  // expect: stream-race
  cudaDeviceSynchronize();
  return holds(result);
}

FAULTY(download_overtakes_a_graph) {
  float* data = device_sequence();
  Values result(count);
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] {
    linger<<<1, 1, 0, stream>>>();
    twice<<<blocks, threads, 0, stream>>>(data);
  });
  cudaGraphLaunch(graph, stream);
  if (fixed) cudaStreamSynchronize(stream);
  cudaMemcpy(result.data(), data, bytes, down);  // expect: stream-race
  cudaDeviceSynchronize();
  return holds(result.data(), 2);
}

// builds: default optimized shared
// verified: 2
CORRECT(ordered_by_the_legacy_stream) {
  float* data = device_sequence();
  twice<<<blocks, threads, 0, busy_stream(cudaStreamDefault)>>>(data);
  return device_holds(data, 2);
}

// verified: 8
CORRECT(slices_on_their_own_streams) {
  float *data = device_buffer(), *staging = pinned_sequence();
  for (int at = 0; at < count; at += count / 4) {
    cudaStream_t stream = new_stream();
    cudaMemcpyAsync(data + at, staging + at, bytes / 4, up, stream);
    twice<<<blocks / 4, threads, 0, stream>>>(data + at);
    cudaMemcpyAsync(staging + at, data + at, bytes / 4, down, stream);
  }
  cudaDeviceSynchronize();
  return holds(staging, 2);
}

// verified: 2
CORRECT(ordered_by_joining_a_thread) {
  float* data = device_sequence();
  std::thread([data] {
    twice<<<blocks, threads, 0, cudaStreamPerThread>>>(data);
    cudaStreamSynchronize(cudaStreamPerThread);
  }).join();
  return device_holds(data, 2);
}

CORRECT(volatile_flag_set_by_a_copy) {
  int *flag = nullptr, *one = nullptr;
  cudaMalloc(&flag, sizeof *flag);
  cudaMallocHost(&one, sizeof *one);
  *one = 1;
  cudaMemset(flag, 0, sizeof *flag);
  cudaStream_t worker = new_stream(), control = new_stream();
  cudaDeviceSynchronize();
  await_flag<<<1, 1, 0, worker>>>(flag);
  cudaMemcpyAsync(flag, one, sizeof *one, up, control);
  return cudaDeviceSynchronize() == cudaSuccess;
}

FAULTY(event_recorded_after_the_wait_for_it) {
  float *data = device_sequence(), *result = pinned_zeros();
  cudaStream_t consumer = new_stream(), producer = busy_stream();
  cudaEvent_t done = nullptr;
  cudaEventCreate(&done);
  twice<<<blocks, threads, 0, producer>>>(data);
  if (fixed) cudaEventRecord(done, producer);
  cudaStreamWaitEvent(consumer, done);
  cudaEventRecord(done, producer);
  cudaMemcpyAsync(result, data, bytes, down, consumer);  // expect: stream-race
  cudaDeviceSynchronize();
  return holds(result, 2);
}

FAULTY(pooled_buffer_freed_beside_its_kernel) {
  cudaStream_t other = new_stream(), user = busy_stream();
  float* data = nullptr;
  cudaMallocAsync(&data, bytes, user);
  generate<<<blocks, threads, 0, user>>>(data);
  if (fixed) order(user, other);
  cudaFreeAsync(data, other);  // expect: stream-race
  return cudaDeviceSynchronize() == cudaSuccess;
}

CORRECT(polled_download_cleared_for_the_next_round) {
  float *data = device_sequence(), *result = pinned_zeros();
  cudaStream_t stream = new_stream();
  for (int round = 0; round < 50; round++) {
    cudaMemcpyAsync(result, data, bytes, down, stream);
    while (static_cast<volatile float*>(result)[count - 1] == 0) {
    }
    std::fill_n(result, count, 0.0F);
  }
  return cudaStreamSynchronize(stream) == cudaSuccess;
}
