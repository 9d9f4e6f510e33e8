// Which launch a kernel-fault names and what it advises, and programs with more than one fault.
#include <cassert>

#include "runtime.h"

__global__ void poke(float* data, long long index) { data[index] = 1; }

__global__ void poke_slowly(float* data, long long index) {
  for (const long long start = nanoseconds(); nanoseconds() - start < 10'000'000;) __nanosleep(1000);
  data[index] = 1;
}

__global__ void insist(bool condition) { assert(condition); }

__global__ void poke_row(char* data, int row, int width) { data[row * width] = 1; }

struct Padded {
  float* data;
  void* unused;
};

__global__ void twice_padded(Padded padded) { padded.data[thread_index()] *= 2; }

constexpr long long far_away = 1LL << 40;

bool device_is_well() { return cudaDeviceSynchronize() == cudaSuccess; }

// bug-reports: "launch 140 of kernel `poke" "cuaudit --kernel poke"
FAULTY(fault_deep_in_a_queue) {
  float* data = device_sequence();
  for (int step = 0; step < 200; step++) {
    generate<<<blocks, threads>>>(data);
    poke<<<1, 1>>>(data, step == 139 && !fixed ? far_away : 0);  // expect: kernel-fault
  }
  return device_is_well();
}

// bug-reports: "launch 1 of kernel `poke_slowly" "1 of 21 launches ran; 20 queued behind a fault"
FAULTY(launches_behind_a_fault_do_not_run) {
  float* data = device_sequence();
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, twice);
  poke_slowly<<<1, 1>>>(data, fixed ? 0 : far_away);  // expect: kernel-fault
  for (int step = 0; step < 20; step++) twice<<<blocks, threads>>>(data);
  return device_is_well();
}

// env: CUDA_LAUNCH_BLOCKING=1
// bug-reports: "launch 4 of kernel `poke"
FAULTY(fault_under_launch_blocking) {
  float* data = device_sequence();
  for (int step = 0; step < 4; step++) {
    generate<<<blocks, threads>>>(data);
    poke<<<1, 1>>>(data, step == 3 && !fixed ? far_away : 0);  // expect: kernel-fault
  }
  return device_is_well();
}

// bug-reports: "one of these 2 launches" CUDA_LAUNCH_BLOCKING
FAULTY(fault_beside_another_stream) {
  float* data = device_sequence();
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, poke);
  cudaStream_t other = new_stream();
  busy_stream();
  poke<<<1, 1, 0, other>>>(data, fixed ? 0 : far_away);  // expect: kernel-fault
  return device_is_well();
}

// bug-reports: "an assert in the kernel failed"
FAULTY(assertion_before_a_struct_with_a_stale_word) {
  float* data = device_sequence();
  int local = 0;
  insist<<<1, 1>>>(fixed);  // expect: kernel-fault
  twice_padded<<<blocks, threads>>>({data, &local});
  return device_is_well();
}

// bug-reports: 32-bit
FAULTY(index_overflows_in_a_large_buffer) {
  char* data = nullptr;
  require(cudaMalloc(&data, size_t{3} << 30) == cudaSuccess);
  poke_row<<<1, 1>>>(data, fixed ? 1 : 40000, 65536);  // expect: kernel-fault
  return device_is_well();
}

// roots: 2
FAULTY(two_faults_on_one_buffer) {
  float* data = device_buffer();
  cudaMemset(data, fixed ? 0 : 1000, bytes);                                    // expect: memset-value
  cudaMemcpy(data, sequence(2 * count).data(), fixed ? bytes : 2 * bytes, up);  // expect: out-of-bounds
  return device_holds(data);
}

static bool fits(size_t size) {
  void* trial = nullptr;
  if (cudaMalloc(&trial, size) != cudaSuccess) return cudaGetLastError(), false;
  return cudaFree(trial) == cudaSuccess;
}

FAULTY(null_pointer_after_a_size_probe) {
  float* data = fits(size_t{1} << 42) || fixed ? device_buffer() : nullptr;
  cudaMemcpy(data, sequence().data(), bytes, up);  // expect: wrong-pointer
  return data != nullptr && device_holds(data);
}

FAULTY(failure_of_a_call_with_no_decoder) {
  float* data = nullptr;
  cudaMallocManaged(&data, bytes);
  number(data);
  cudaStreamAttachMemAsync(new_stream(), data, 0, fixed ? cudaMemAttachGlobal : 99);  // expect: unchecked-error
  return device_is_well() && holds(data);
}
