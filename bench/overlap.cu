// Workloads with many streams or many copies in flight. The first, untimed request for one makes its buffers.
#include <thread>
#include <vector>

#include "workload_parts.cuh"

// The host never waits for the other stream, so for all that it knows the kernel is still running.
template <int blocks>
static void copy_beside(long iterations) {
  constexpr size_t size = 256 * mebibyte;
  static const auto streams = new_streams(2);
  static char *const from = on_device(size), *const to = on_device(size);
  nothing<<<blocks, 1, 0, streams[1]>>>();
  check(cudaGetLastError());
  for (long i = 0; i < iterations; i++) {
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, streams[0]));
    check(cudaStreamSynchronize(streams[0]));
  }
}

// Upload, kernels and download take about the same time for each piece.
template <size_t mebibytes>
static void pipeline(long iterations) {
  constexpr size_t size = mebibytes * mebibyte, pieces = 12, lanes = 3;
  static const auto streams = new_streams(lanes);
  static char *const input = pinned(pieces * size), *const output = pinned(pieces * size);
  static char* const work = on_device(lanes * size);
  for (long i = 0; i < iterations; i++) {
    for (size_t piece = 0; piece < pieces; piece++) {
      const cudaStream_t stream = streams[piece % lanes];
      char* lane = work + piece % lanes * size;
      check(cudaMemcpyAsync(lane, input + piece * size, size, cudaMemcpyHostToDevice, stream));
      fill<<<256, 256, 0, stream>>>(reinterpret_cast<float*>(lane), size / sizeof(float), piece + i);
      compute_for<<<1, 1, 0, stream>>>(20 * mebibytes);
      check(cudaMemcpyAsync(output + piece * size, lane, size, cudaMemcpyDeviceToHost, stream));
    }
    finish();
  }
}

static void tiny_async(long iterations) {
  constexpr size_t size = 256, places = 10'000;
  static const auto streams = new_streams(1);
  static char *const from = pinned(places * size), *const to = on_device(places * size);
  for (long i = 0; i < iterations; i++) {
    const size_t offset = i % places * size;
    check(cudaMemcpyAsync(to + offset, from + offset, size, cudaMemcpyHostToDevice, streams[0]));
  }
  finish();
}

static void threaded_copies(long iterations) {
  constexpr size_t size = 256 << 10, thread_count = 16;
  static const auto streams = new_streams(thread_count);
  static char *const hosts = pinned(thread_count * size), *const devices = on_device(thread_count * size);
  std::vector<std::thread> threads;
  for (size_t t = 0; t < thread_count; t++) {
    threads.emplace_back([iterations, t, host = hosts + t * size, device = devices + t * size] {
      for (long i = t; i < iterations; i += thread_count) {
        check(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, streams[t]));
        fill<<<8, 256, 0, streams[t]>>>(reinterpret_cast<float*>(device), size / sizeof(float), i);
        check(cudaGetLastError());
        check(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, streams[t]));
        check(cudaStreamSynchronize(streams[t]));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

#if CUDART_VERSION >= 13000
template <size_t count>
static void batch(long iterations) {
  constexpr size_t size = 4096, distance = 2 * size;
  static const auto streams = new_streams(1);
  static const std::vector<size_t> sizes(count, size);
  const auto places_in = [](char* block) {
    std::vector<void*> places;
    for (size_t i = 0; i < count; i++) places.push_back(block + i * distance);
    return places;
  };
  static const auto from = places_in(pinned(count * distance)), to = places_in(on_device(count * distance));
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  size_t first = 0;
  for (long i = 0; i < iterations; i++) {
    check(cudaMemcpyBatchAsync(to.data(), from.data(), sizes.data(), count, &attributes, &first, 1, streams[0]));
    finish();
  }
}
#endif

static void stream_per_task(long iterations) {
  for (long i = 0; i < iterations; i++) {
    const cudaStream_t stream = new_streams(1)[0];
    nothing<<<1, 1, 0, stream>>>();
    check(cudaGetLastError());
    check(cudaStreamDestroy(stream));
  }
  finish();
}

static void streams_and_legacy(long iterations) {
  static const auto streams = new_streams(1500, cudaStreamDefault);
  for (long i = 0; i < iterations; i++) {
    for (const cudaStream_t stream : streams) nothing<<<1, 1, 0, stream>>>();
    nothing<<<1, 1>>>();
  }
  finish();
}

static void fork_join(long iterations) {
  static const auto parent = new_streams(1), children = new_streams(500);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (long i = 0; i < iterations; i++) {
    check(cudaEventRecord(event, parent[0]));
    for (const cudaStream_t child : children) {
      check(cudaStreamWaitEvent(child, event));
      nothing<<<1, 1, 0, child>>>();
    }
    for (const cudaStream_t child : children) {
      check(cudaEventRecord(event, child));
      check(cudaStreamWaitEvent(parent[0], event));
    }
  }
  finish();
  check(cudaEventDestroy(event));
}

int main() {
  answer_requests({
    {"copy_beside", copy_beside<1>}, {"copy_beside_large", copy_beside<4096>}, {"large_pipeline", pipeline<32>},
        {"small_pipeline", pipeline<2>}, {"tiny_async", tiny_async}, {"threaded_copies", threaded_copies},
#if CUDART_VERSION >= 13000
        {"batch_10000", batch<10'000>}, {"batch_50000", batch<50'000>},
#endif
        {"stream_per_task", stream_per_task}, {"streams_and_legacy", streams_and_legacy}, {"fork_join", fork_join},
  });
}
