// Workloads of one kind of call each.
#include <thread>
#include <vector>

#include "requests.cuh"

constexpr size_t small_size = 400, large_size = 256 << 20;
constexpr int thread_count = 8;

__global__ void tick(int* counter) { ++*counter; }

static int* new_counter() {
  int* counter = nullptr;
  check(cudaMalloc(&counter, sizeof *counter));
  check(cudaMemset(counter, 0, sizeof *counter));
  check(cudaDeviceSynchronize());
  return counter;
}

// The two ends of a copy. The first, untimed request for a workload makes them.
struct Ends {
  size_t size;
  char *host = nullptr, *device = nullptr;

  Ends(size_t bytes, bool pinned) : size(bytes) {
    if (pinned) {
      check(cudaMallocHost(&host, size));
    } else {
      host = new char[size];
    }
    for (size_t i = 0; i < size; i++) host[i] = static_cast<char>(i ^ i >> 11);
    check(cudaMalloc(&device, size));
    check(cudaMemcpy(device, host, size, cudaMemcpyHostToDevice));
  }

  // So that no copy finds its destination equal to its source.
  char* changed_host() const {
    host[0]++;
    return host;
  }
};

// Each row has a call site of its own, by which the report gives its share of verified bytes.
#define COPY_WORKLOAD(name, bytes, pinned, to, from, kind)                                        \
  static void name(long iterations) {                                                             \
    static const Ends ends(bytes, pinned);                                                        \
    for (long i = 0; i < iterations; i++) check(cudaMemcpy(ends.to, ends.from, ends.size, kind)); \
    check(cudaDeviceSynchronize());                                                               \
  }

COPY_WORKLOAD(small_upload, small_size, false, device, changed_host(), cudaMemcpyHostToDevice)
COPY_WORKLOAD(small_download, small_size, false, changed_host(), device, cudaMemcpyDeviceToHost)
COPY_WORKLOAD(pageable_upload, large_size, false, device, changed_host(), cudaMemcpyHostToDevice)
COPY_WORKLOAD(pageable_download, large_size, false, changed_host(), device, cudaMemcpyDeviceToHost)
COPY_WORKLOAD(pinned_upload, large_size, true, device, changed_host(), cudaMemcpyHostToDevice)
COPY_WORKLOAD(pinned_download, large_size, true, changed_host(), device, cudaMemcpyDeviceToHost)

static void launches(long iterations) {
  static int* const counter = new_counter();
  for (long i = 0; i < iterations; i++) tick<<<1, 1>>>(counter);
  check(cudaDeviceSynchronize());
}

static void threaded_launches(long iterations) {
  static int* counters[thread_count];
  static cudaStream_t streams[thread_count];
  for (int t = 0; t < thread_count; t++) {
    if (counters[t] != nullptr) continue;
    counters[t] = new_counter();
    check(cudaStreamCreateWithFlags(&streams[t], cudaStreamNonBlocking));
  }
  std::vector<std::thread> threads;
  for (int t = 0; t < thread_count; t++) {
    threads.emplace_back([t, iterations] {
      for (long i = t; i < iterations; i += thread_count) tick<<<1, 1, 0, streams[t]>>>(counters[t]);
      check(cudaStreamSynchronize(streams[t]));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

static std::vector<int*> live_buffers;

template <size_t live>
static void launches_among(long iterations) {
  while (live_buffers.size() < live) check(cudaMalloc(&live_buffers.emplace_back(), 256));
  for (long i = 0; i < iterations; i++) tick<<<1, 1>>>(live_buffers[i * 7919 % live]);
  check(cudaDeviceSynchronize());
}

// Mostly the cheapest calls that the auditor follows, so that ten million take seconds.
static void mixed_calls(long calls) {
  static const Ends ends(small_size, false);
  static int* const counter = new_counter();
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (long made = 0; made < calls; made += 1000) {
    void* scratch = nullptr;
    check(cudaMalloc(&scratch, 256));
    check(cudaMemcpy(ends.device, ends.changed_host(), ends.size, cudaMemcpyHostToDevice));
    for (int i = 0; i < 20; i++) tick<<<1, 1>>>(counter);
    check(cudaEventRecord(event));
    for (int i = 0; i < 976; i++) check(cudaEventSynchronize(event));
    check(cudaFree(scratch));
  }
  check(cudaEventDestroy(event));
}

// Replaces blocks of 16 to 4,111 bytes among 4,096 live ones. Makes no CUDA call.
static void malloc_loop(long iterations) {
  static char* blocks[4096];
  static unsigned random = 1;
  for (long i = 0; i < iterations; i++) {
    random = random * 1664525U + 1013904223U;
    char*& block = blocks[random >> 20];
    std::free(block);
    block = static_cast<char*>(std::malloc(16 + ((random >> 8 & 4095) >> (random >> 5 & 7))));
    *static_cast<volatile char*>(block) = 1;
  }
}

__global__ void relax(const float* now, float* next, size_t count) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i > 0 && i < count - 1) next[i] = (now[i - 1] + now[i + 1]) / 2 + 1;
}

template <size_t mebibytes>
static void jacobi(long iterations) {
  constexpr size_t size = mebibytes << 20, count = size / sizeof(float);
  static float* grids[2];
  for (float*& grid : grids) {
    if (grid != nullptr) continue;
    check(cudaMalloc(&grid, size));
    check(cudaMemset(grid, 0, size));
  }
  for (long i = 0; i < iterations; i++) {
    relax<<<count / 256, 256>>>(grids[0], grids[1], count);
    std::swap(grids[0], grids[1]);
  }
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

int main() {
  answer_requests({
      {"launches", launches},
      {"small_upload", small_upload},
      {"small_download", small_download},
      {"pageable_upload", pageable_upload},
      {"pageable_download", pageable_download},
      {"pinned_upload", pinned_upload},
      {"pinned_download", pinned_download},
      {"threaded_launches", threaded_launches},
      {"live_10000", launches_among<10'000>},
      {"live_100000", launches_among<100'000>},
      {"jacobi_4", jacobi<4>},
      {"jacobi_256", jacobi<256>},
      {"mixed_calls", mixed_calls},
      {"malloc_loop", malloc_loop},
  });
}
