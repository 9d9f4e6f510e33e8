// What kernels write: overruns, unset memory, NaNs and races between kernels.
#include <cuda_fp16.h>

#include <cmath>
#include <csignal>
#include <thread>

#include "runtime.h"

template <class T>
static T* device_array_of(size_t length) {
  T* data = nullptr;
  cudaMalloc(&data, length * sizeof(T));
  return data;
}

template <class T>
static std::vector<T> fetched(const T* data, size_t length) {
  std::vector<T> values(length);
  cudaMemcpy(values.data(), data, length * sizeof(T), down);
  return values;
}

__global__ void number_up_to(float* out, int limit) {
  if (thread_index() < limit) out[thread_index()] = thread_index() + 1;
}

FAULTY(last_thread_writes_unused_bytes) {
  float* data = device_array_of<float>(1000);
  number_up_to<<<8, threads>>>(data, fixed ? 1000 : 1001);  // expect: kernel-overrun
  return holds(fetched(data, 1000).data(), 1, 1000);
}

// options: --deep
// bug-reports: "wrote element 4096" "launch 3 of"
// alone: other processes on the GPU can use up the time for tracing early launches
FAULTY(third_launch_writes_one_block_too_many) {
  float* data = device_buffer();
  for (int step = 0; step < 4; step++) {
    number_up_to<<<blocks + 1, threads>>>(data, step == 2 && !fixed ? 2 * count : count);  // expect: kernel-overrun
  }
  return device_holds(data);
}

// The launch is not among those that are traced, so only the redzone shows it.
// options: --deep
// bug-reports: "element 4096 now holds 4097" "launch 21 of" "cuaudit --kernel number_up_to"
FAULTY(late_launch_writes_one_block_too_many) {
  float* data = device_buffer();
  for (int step = 0; step < 22; step++) {
    number_up_to<<<blocks + 1, threads>>>(data, step == 20 && !fixed ? 2 * count : count);  // expect: kernel-overrun
  }
  return device_holds(data);
}

__global__ void number_from(float* out, int base) { out[thread_index() - base] = thread_index() + 1; }

// options: --deep
// bug-reports: "before the start"
FAULTY(index_counts_from_one) {
  float* data = device_sequence();
  twice<<<blocks, threads>>>(data);
  number_from<<<blocks, threads>>>(data, fixed ? 0 : 1);  // expect: kernel-overrun
  return device_holds(data);
}

// options: --deep
FAULTY(overrun_of_managed_memory) {
  float* data = nullptr;
  cudaMallocManaged(&data, 1000 * sizeof(float));
  number_up_to<<<8, threads>>>(data, fixed ? 1000 : 1024);  // expect: kernel-overrun
  cudaDeviceSynchronize();
  return holds(data, 1, 1000);
}

// options: --deep
FAULTY(overrun_of_pooled_memory_in_a_graph) {
  cudaStream_t stream = new_stream();
  float* data = nullptr;
  cudaMallocAsync(&data, bytes, stream);
  const int limit = fixed ? count : count + 5;
  cudaGraphExec_t graph = captured(stream, [&] { number_up_to<<<blocks + 1, threads, 0, stream>>>(data, limit); });
  cudaGraphLaunch(graph, stream);  // expect: kernel-overrun
  cudaStreamSynchronize(stream);
  return device_holds(data);
}

__global__ void differences(const double* in, double* out, int limit) {
  const int i = thread_index();
  out[i] = i < limit ? in[i + 1] - in[i] : 0;
}

// options: --deep
FAULTY(difference_reads_past_the_end) {
  double *in = device_array_of<double>(count), *out = device_array_of<double>(count);
  cudaMemset(in, 0, count * sizeof(double));
  differences<<<blocks, threads>>>(in, out, fixed ? count - 1 : count);  // expect: kernel-overrun
  return fetched(out, count).back() == 0;
}

template <class T>
__global__ void count_into(T* bins, int bin_count) {
  atomicAdd(&bins[thread_index() % bin_count], T{1});
}

// options: --deep
FAULTY(histogram_never_cleared) {
  unsigned* bins = device_array_of<unsigned>(64);
  if (fixed) cudaMemset(bins, 0, 64 * sizeof(unsigned));
  count_into<<<blocks, threads>>>(bins, 64);  // expect: uninitialized-input
  return fetched(bins, 64).front() == count / 64;
}

// options: --deep
FAULTY(sum_of_doubles_never_cleared) {
  double* sum = device_array_of<double>(1);
  if (fixed) cudaMemset(sum, 0, sizeof(double));
  count_into<<<blocks, threads>>>(sum, 1);  // expect: uninitialized-input
  return fetched(sum, 1).front() == count;
}

__global__ void add(const float* a, const float* b, float* sum) {
  sum[thread_index()] = a[thread_index()] + b[thread_index()];
}

// options: --deep
FAULTY(second_input_never_uploaded) {
  float *a = device_sequence(), *b = fixed ? device_sequence() : device_buffer(), *sum = device_buffer();
  add<<<blocks, threads>>>(a, b, sum);  // expect: uninitialized-input
  twice<<<blocks, threads>>>(sum);
  return device_holds(sum, 4);
}

// options: --deep
// bug-reports: "round the number of blocks up"
FAULTY(blocks_rounded_down) {
  float* data = device_array_of<float>(1030);
  number_up_to<<<(1030 + (fixed ? threads - 1 : 0)) / threads, threads>>>(data, 1030);  // expect: partial-write
  return holds(fetched(data, 1030).data(), 1, 1030);
}

__global__ void keep_thirds(int* kept, int* kept_count) {
  if (thread_index() % 3 == 0) kept[atomicAdd(kept_count, 1)] = thread_index();
}

// options: --deep
CORRECT(compaction_is_fetched_whole) {
  int *kept = device_array_of<int>(count), *kept_count = device_array_of<int>(1);
  cudaMemset(kept_count, 0, sizeof(int));
  keep_thirds<<<blocks, threads>>>(kept, kept_count);
  return fetched(kept, count).front() % 3 == 0 && fetched(kept_count, 1).front() == count / 3 + 1;
}

__global__ void grow(float* data, float rate) {
  float& value = data[thread_index()];
  value = value * (thread_index() == 1000 ? rate : 1) + (value - value);
}

// options: --deep
// bug-reports: "launch 4 of" "first wrote inf, at element 1000"
FAULTY(iteration_blows_up) {
  float* data = device_sequence();
  twice<<<blocks, threads>>>(data);
  for (int step = 0; step < 8; step++) {
    grow<<<blocks, threads>>>(data, fixed ? 1 : 1e10F);  // expect: not-a-number
  }
  return device_holds(data, 2);
}

template <class T>
__global__ void root_of_index(T* out, int first) {
  out[thread_index()] = sqrtf(thread_index() + first);
}

// options: --deep
FAULTY(half_precision_root_of_a_negative) {
  __half* data = device_array_of<__half>(count);
  root_of_index<<<blocks, threads>>>(data, fixed ? 0 : -1);  // expect: not-a-number
  return __half2float(fetched(data, count).front()) == 0;
}

// bug-reports: "run again with --deep"
FAULTY(nans_without_deep) {
  float* data = device_buffer();
  Values result(count);
  root_of_index<<<blocks, threads>>>(data, fixed ? 0 : -1);
  cudaMemcpy(result.data(), data, bytes, down);  // note: not-a-number
  return std::isnan(result.front()) != fixed;
}

// options: --kernel number_up
CORRECT(other_kernels_are_left_out) {
  float *roots = device_buffer(), *data = device_buffer();
  root_of_index<<<blocks, threads>>>(roots, -1);
  number_up_to<<<blocks, threads>>>(data, count);
  return std::isnan(fetched(roots, count).front()) && device_holds(data);
}

// options: --deep
FAULTY(consumer_on_another_stream) {
  float *in = device_sequence(), *sum = device_buffer();
  cudaStream_t producer = new_stream(), consumer = new_stream();
  twice<<<blocks, threads, 0, producer>>>(in);
  if (fixed) order(producer, consumer);
  add<<<blocks, threads, 0, consumer>>>(in, in, sum);  // expect: stream-race
  cudaDeviceSynchronize();
  return device_holds(sum, 4);
}

__global__ void count_slowly(int* flag, float* data, int length) {
  for (const long long start = nanoseconds(); nanoseconds() - start < 50'000'000;) __nanosleep(1000);
  for (int i = 0; i < length; i++) data[i] = i + 1;
  __threadfence_system();
  atomicExch(flag, 1);
}

template <class T>
static T* managed_zeros(size_t length) {
  T* data = nullptr;
  cudaMallocManaged(&data, length * sizeof(T));
  std::fill_n(data, length, T{});
  return data;
}

// bug-reports: "which may write managed memory"
FAULTY(managed_result_read_at_once) {
  float* data = managed_zeros<float>(100);
  count_slowly<<<1, 1>>>(managed_zeros<int>(1), data, 100);  // expect: early-read
  if (fixed) cudaDeviceSynchronize();
  const float third = data[2];
  return third == 3;
}

__global__ void count_and_signal(volatile int* flag, float* data, int length) {
  for (int i = 0; i < length; i++) data[i] = i + 1;
  __threadfence_system();
  *flag = 1;
}

CORRECT(managed_flag_is_polled) {
  float* data = managed_zeros<float>(100);
  int* flag = managed_zeros<int>(1);
  count_and_signal<<<1, 1>>>(flag, data, 100);
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0) {
  }
  return holds(data, 1, 100);
}

// options: --deep
CORRECT(host_works_on_the_other_half) {
  float* data = managed_zeros<float>(200);
  count_slowly<<<1, 1>>>(managed_zeros<int>(1), data, 100);
  for (int i = 100; i < 200; i++) data[i] += i + 1;
  cudaDeviceSynchronize();
  return holds(data, 1, 200);
}

// options: --deep
CORRECT(file_is_read_into_the_other_half) {
  float* data = managed_zeros<float>(2 * count);
  FILE* file = std::tmpfile();
  std::fwrite(sequence().data(), 1, bytes, file);
  std::rewind(file);
  count_slowly<<<1, 1>>>(managed_zeros<int>(1), data, count);
  const size_t got = std::fread(data + count, 1, bytes, file);
  cudaDeviceSynchronize();
  return got == bytes && holds(data) && holds(data + count);
}

// options: --deep
CORRECT(thread_with_no_signals_works_on_the_other_half) {
  float* data = managed_zeros<float>(2 * count);
  count_slowly<<<1, 1>>>(managed_zeros<int>(1), data, count);
  std::thread([&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::copy_n(sequence().data(), count, data + count);
  }).join();
  cudaDeviceSynchronize();
  return holds(data) && holds(data + count);
}

static float* pinned_zeros(size_t length) {
  float* data = nullptr;
  cudaMallocHost(&data, length * sizeof(float));
  std::fill_n(data, length, 0.0F);
  return data;
}

FAULTY(zero_copy_result_read_at_once) {
  float* data = pinned_zeros(count);
  count_slowly<<<1, 1>>>(device_array_of<int>(1), data, count);  // expect: early-read
  if (fixed) cudaDeviceSynchronize();
  const float middle = data[count / 2];
  return middle == count / 2 + 1;
}

// options: --deep
// verified: 2
CORRECT(one_half_is_read_while_the_other_is_downloaded) {
  constexpr int half = (2 << 20) + 5;
  float *data = device_array_of<float>(half), *host = pinned_zeros(2 * half);
  number_up_to<<<half / threads + 1, threads>>>(data, half);
  cudaMemcpyAsync(host, data, half * sizeof(float), down);
  cudaDeviceSynchronize();
  count_slowly<<<1, 1>>>(device_array_of<int>(1), data, 1);
  cudaMemcpyAsync(host + half, data, half * sizeof(float), down);
  const bool first = holds(host, 1, half);
  cudaDeviceSynchronize();
  return first && holds(host + half, 1, half);
}

// options: --deep
// verified: 1
CORRECT(large_buffer_at_an_odd_size) {
  constexpr int length = (5 << 20) + 3;
  float* data = device_array_of<float>(length);
  number_up_to<<<length / threads + 1, threads>>>(data, length);
  return holds(fetched(data, length).data(), 1, length);
}

// options: --deep
TRANSPARENT(padded_buffer_is_attached_by_its_own_length) {
  float* data = managed_zeros<float>(1000);
  cudaStream_t stream = new_stream();
  for (const size_t length : {4000, 1000, 0})
    std::printf("%d\n", cudaStreamAttachMemAsync(stream, data, length, cudaMemAttachSingle));
  return cudaStreamSynchronize(stream) == cudaSuccess;
}

// options: --deep
TRANSPARENT(padding_does_not_make_an_overrun_succeed) {
  float *plain = device_buffer(1000), *managed = nullptr, *pooled = nullptr;
  cudaMallocManaged(&managed, 1000);
  cudaMallocAsync(&pooled, 1000, nullptr);
  Values host(count);
  for (float* data : {plain, managed, pooled}) {
    std::printf("%d", cudaMemset(data, 0, 1000));
    std::printf(" %d", cudaMemset(data, 0, 1001));
    std::printf(" %d", cudaMemcpy(data, host.data(), 1004, up));
    std::printf(" %d", cudaMemcpyAsync(host.data(), data + 1, 1000, cudaMemcpyDefault));
    std::printf(" %d", cudaMemcpy2D(data, 400, host.data(), 400, 400, 3, up));
    std::printf(" %d", cudaMemset2D(data, 400, 0, 400, 3));
    std::printf(" %d", cudaGetLastError());
    std::printf(" %d\n", cudaDeviceSynchronize());
  }
  return true;
}
