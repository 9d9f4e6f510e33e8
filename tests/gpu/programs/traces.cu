// What tracing finds inside kernels, and the correct ways of sharing memory that it must leave alone.
#include <cooperative_groups.h>

#include <cuda/atomic>
#include <thread>

#include "runtime.h"

namespace cg = cooperative_groups;

template <class T = int>
static T* zeroed(size_t length) {
  T* data = nullptr;
  cudaMalloc(&data, length * sizeof(T));
  cudaMemset(data, 0, length * sizeof(T));
  return data;
}

template <class T>
static T fetch(const T* data) {
  T value{};
  cudaMemcpy(&value, data, sizeof value, down);
  return value;
}

__device__ __forceinline__ void count_one(int* counter, bool atomically) {
  if (atomically) {
    atomicAdd(counter, 1);
    return;
  }
  *counter += 1;
}

__global__ void count_threads(int* counter, bool atomically) { count_one(counter, atomically); }

// options: --deep
// flags: -lineinfo
// bug-reports: "*counter += 1;" "that code is inlined at" "each read and then wrote element 0"
FAULTY(one_warp_counts_without_an_atomic) {
  int* counter = zeroed(1);
  count_threads<<<1, 32>>>(counter, fixed);  // expect: kernel-race
  return fetch(counter) == 32;
}

// options: --deep
// bug-reports: "build with -lineinfo" "of count_threads"
FAULTY(race_without_line_tables) {
  int* counter = zeroed(1);
  count_threads<<<blocks, threads>>>(counter, fixed);  // expect: kernel-race
  return fetch(counter) == count;
}

// options: --deep
// flags: -G
// bug-reports: "*counter += 1;"
FAULTY(race_in_a_debug_build) {
  int* counter = zeroed(1);
  count_threads<<<blocks, threads>>>(counter, fixed);  // expect: kernel-race
  return fetch(counter) == count;
}

// The second barrier keeps a fast warp from loading the next tile while a slow one still reads this one.
__global__ void sum_tiles(const float* in, float* out, int tiles, bool second_barrier) {
  __shared__ float tile[256];
  float sum = 0;
  for (int t = 0; t < tiles; t++) {
    tile[threadIdx.x] = in[(t * 256 + threadIdx.x) % count];
    __syncthreads();
    for (int i = 0; i < 256; i += 8) sum += tile[i];
    if (second_barrier) __syncthreads();
  }
  out[thread_index()] = sum;
}

// options: --deep
// flags: -lineinfo
// bug-reports: "tile[threadIdx.x] = in" "put __syncthreads()"
FAULTY(tile_is_reloaded_too_soon_in_a_long_kernel) {
  float *in = device_sequence(), *out = zeroed<float>(256 * 256);
  sum_tiles<<<256, 256>>>(in, out, 16, fixed);  // expect: kernel-race
  return fetch(out) > 0;
}

__global__ void reverse_in_shared(float* data) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = data[thread_index()];
  __syncthreads();
  data[thread_index()] = staged[blockDim.x - 1 - threadIdx.x];
}

// options: --deep
// flags: -lineinfo
// bug-reports: "outside its shared memory"
FAULTY(shared_size_lacks_one_element) {
  float* data = device_sequence();
  const size_t shared = (fixed ? threads : threads - 1) * sizeof(float);
  reverse_in_shared<<<blocks, threads, shared>>>(data);  // expect: kernel-overrun
  return fetch(data) == threads;
}

template <class Body>
__global__ void for_each_index(int length, Body body) {
  if (thread_index() < length) body(thread_index());
}

struct MarkRises {
  const float* in;
  int* rises;
  int first;
  __device__ void operator()(int i) const { rises[i] = i < first || in[i] > in[i - 1]; }
};

// options: --deep
// flags: -lineinfo
// bug-reports: "read before the start"
FAULTY(functor_reads_before_its_buffer) {
  const float* in = device_sequence();
  int* rises = zeroed(count);
  const MarkRises body{in, rises, fixed ? 1 : 0};
  for_each_index<<<blocks, threads>>>(count, body);  // expect: kernel-overrun
  return fetch(rises + 1) == 1;
}

__global__ void scatter(int* out, long long stride) { out[threadIdx.x * stride] = 1; }

// options: --deep
// flags: -lineinfo
// bug-reports: "a buffer which the kernel was not given"
FAULTY(stride_jumps_into_another_buffer) {
  int *small = zeroed(64), *other = zeroed(64 * 1024);
  scatter<<<1, 2>>>(small, fixed ? 1 : other + 5000 - small);  // expect: kernel-overrun
  return fetch(other + 5000) == 0;
}

__global__ void look_up(const int* indices, const float* table, float* out) {
  out[thread_index()] = table[indices[thread_index()]];
}

// options: --deep
// flags: -lineinfo
// bug-reports: "that nothing has written" "kernel-fault"
FAULTY(indices_were_never_written) {
  int* indices = fixed ? zeroed(count) : reinterpret_cast<int*>(device_buffer());
  float* out = device_buffer();
  look_up<<<blocks, threads>>>(indices, device_sequence(), out);  // expect: uninitialized-input
  return fetch(out) == 1;
}

struct Padded {
  double weight;
  int label;
};

__global__ void fill_members(Padded* items) {
  items[thread_index()].weight = 1;
  items[thread_index()].label = 2;
}

__global__ void copy_words(const int* in, int* out) { out[thread_index()] = in[thread_index()]; }

// options: --deep
// flags: -lineinfo
CORRECT(padding_is_copied_along) {
  auto *items = reinterpret_cast<Padded*>(device_buffer()), *copies = reinterpret_cast<Padded*>(device_buffer());
  fill_members<<<blocks / 4, threads>>>(items);
  copy_words<<<blocks, threads>>>(reinterpret_cast<int*>(items), reinterpret_cast<int*>(copies));
  return fetch(copies).label == 2;
}

__global__ void rotate_across_the_grid(int* data, int* out) {
  data[thread_index()] = thread_index();
  cg::this_grid().sync();
  out[thread_index()] = data[(thread_index() + threads) % count];
}

// options: --deep
// flags: -lineinfo
// reports: "Traced 1 launch of 1 kernel"
CORRECT(grid_barrier_orders_blocks) {
  int *data = zeroed(count), *out = zeroed(count);
  void* arguments[] = {&data, &out};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(rotate_across_the_grid), blocks, threads, arguments);
  return fetch(out) == threads;
}

__global__ void pass_on(int* flags, int* values) {
  cuda::atomic_ref<int, cuda::thread_scope_device> own(flags[blockIdx.x + 1]), previous(flags[blockIdx.x]);
  while (blockIdx.x > 0 && previous.load(cuda::memory_order_acquire) == 0) {
  }
  values[blockIdx.x + 1] = values[blockIdx.x] + 1;
  own.store(1, cuda::memory_order_release);
}

__global__ void locked_count(int* lock, int* counter) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *static_cast<volatile int*>(counter) = *static_cast<volatile int*>(counter) + 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void visit_neighbours(int* level) {
  if (level[thread_index() / 4] == 0) level[thread_index() / 4] = 3;
}

static bool shares_memory_correctly() {
  int *flags = zeroed(33), *values = zeroed(33), *lock = zeroed(2), *level = zeroed(count);
  pass_on<<<32, 1>>>(flags, values);
  locked_count<<<24, 1>>>(lock, lock + 1);
  visit_neighbours<<<blocks, threads>>>(level);
  return fetch(values + 32) == 32 && fetch(lock + 1) == 24 && fetch(level) == 3;
}

// options: --deep
// flags: -lineinfo
CORRECT(flags_locks_and_equal_values) { return shares_memory_correctly(); }

// options: --deep
// flags: -G
CORRECT(flags_locks_and_equal_values_in_a_debug_build) { return shares_memory_correctly(); }

__global__ void await_flag(int* flag) {
  for (const long long start = nanoseconds(); atomicAdd(flag, 0) < 47 && nanoseconds() - start < 5'000'000'000;) {
  }
  flag[1] = atomicAdd(flag, 0);
}

__global__ void raise_flag(int* flag) { atomicAdd(flag, 1); }

// Its trace stays open while the other kernels of its module run, in more streams than the driver first has room for.
// options: --deep
// flags: -lineinfo
CORRECT(traced_kernel_waits_for_many_streams) {
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, raise_flag);
  int* flag = zeroed(2);
  std::vector<cudaStream_t> streams(48);
  for (cudaStream_t& stream : streams) stream = new_stream();
  cudaDeviceSynchronize();
  await_flag<<<1, 1, 0, streams[0]>>>(flag);
  for (size_t i = 1; i < streams.size(); i++) raise_flag<<<1, 1, 0, streams[i]>>>(flag);
  cudaDeviceSynchronize();
  return fetch(flag + 1) == 47;
}

// options: --deep
// flags: -lineinfo
// reports: "every launch was part of a graph"
CORRECT(graph_runs_around_a_traced_launch) {
  cudaStream_t stream = new_stream();
  float* data = device_sequence();
  cudaGraphExec_t graph = captured(stream, [&] { twice<<<blocks, threads, 0, stream>>>(data); });
  cudaGraphLaunch(graph, stream);
  generate<<<blocks, threads, 0, stream>>>(data);
  cudaGraphLaunch(graph, stream);
  cudaStreamSynchronize(stream);
  return device_holds(data, 2);
}

// options: --deep
// flags: -lineinfo
CORRECT(threads_launch_while_others_are_traced) {
  std::vector<std::thread> workers;
  bool right[8] = {};
  for (bool& own : right) {
    workers.emplace_back([&own] {
      cudaStream_t stream = new_stream();
      float* data = device_buffer();
      for (int i = 0; i < 20; i++) {
        generate<<<blocks, threads, 0, stream>>>(data);
        twice<<<blocks, threads, 0, stream>>>(data);
      }
      cudaStreamSynchronize(stream);
      own = device_holds(data, 2);
    });
  }
  for (std::thread& worker : workers) worker.join();
  return std::count(std::begin(right), std::end(right), true) == 8;
}

// options: --deep --sanitizer off
// reports: "incomplete: --deep could not trace 1 kernel"
CORRECT(deep_without_tracing_is_incomplete) {
  float* data = device_sequence();
  twice<<<blocks, threads>>>(data);
  return device_holds(data, 2);
}

// options: --deep
// flags: -lineinfo
FAULTY(race_in_a_launch_with_attributes) {
  int* counter = zeroed(1);
  const cudaLaunchConfig_t configuration{blocks, threads};
  cudaLaunchKernelEx(&configuration, count_threads, counter, fixed);  // expect: kernel-race
  return fetch(counter) == count;
}
