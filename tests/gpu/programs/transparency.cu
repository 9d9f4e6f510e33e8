// Trouble for the auditor itself, through which the program must run as it does natively.
#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdint>

#include "runtime.h"

__global__ void store(float* at) { *at = 1; }

static void show(cudaError_t status) { std::printf("%d ", status); }

// flags: -Xlinker -s
// verified: 2
CORRECT(stripped) {
  float* data = device_sequence();
  twice<<<blocks, threads>>>(data);
  return device_holds(data, 2);
}

// options: --no-verify
// counted: 2
CORRECT(observed_only) { return device_holds(device_sequence()); }

// verified: 3
CORRECT(copies_above_four_gibibytes) {
  constexpr size_t size = (size_t{4} << 30) + 4099;
  size_t available = 0, total = 0;
  require(cudaMemGetInfo(&available, &total) == cudaSuccess && available > 3 * size);
  auto* host = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  require(host != MAP_FAILED);
  madvise(host, size, MADV_HUGEPAGE);
  float *first = device_buffer(size), *second = device_buffer(size);
  host[size - 1] = 42;
  cudaMemcpy(first, host, size, up);
  cudaMemcpy(second, first, size, across);
  host[size - 1] = 0;
  cudaMemcpy(host, second, size, down);
  return host[size - 1] == 42;
}

// alone: it takes all device memory
// reports: no-resources
// counted: 2
CORRECT(no_memory_left_before_the_first_copy) {
  float* data = device_buffer();
  // Makes the thread's own stream, if it has one: CUPTI's stream has the room that a new context keeps for it.
  cudaMemset(data, 0, bytes);
  void* ballast = nullptr;
  for (size_t size = size_t{1} << 36; size >= 65536; size /= 4) {
    while (cudaMalloc(&ballast, size) == cudaSuccess) continue;
  }
  cudaMemcpy(data, sequence().data(), bytes, up);
  return device_holds(data);
}

// verified: 2
TRANSPARENT(sticky_error_in_mid_run) {
  float *data = device_sequence(), *staging = pinned_sequence();
  const bool right = device_holds(data);
  store<<<1, 1>>>(nullptr);  // expect: kernel-fault
  show(cudaDeviceSynchronize());
  for (int round = 0; round < 3; round++) {
    show(cudaMemcpy(data, staging, bytes, up));
    show(cudaMemcpyAsync(staging, data, bytes, down));
    show(cudaMemset(data, 0, bytes));
    show(cudaGetLastError());
  }
  show(cudaFree(data));
  return right;
}

// verified: 1
TRANSPARENT(wild_pointers_and_absurd_sizes) {
  float *data = device_sequence(), *staging = pinned_sequence();
  auto* wild = reinterpret_cast<float*>(0xdeadbeef000);
  show(cudaMemcpy(wild, staging, bytes, up));
  show(cudaMemcpy(staging, wild, bytes, down));
  show(cudaMemcpyAsync(data, wild, bytes, across));
  show(cudaMemcpy(data, staging, SIZE_MAX, up));
  show(cudaMemcpyAsync(staging, data, size_t{1} << 62, down));
  show(cudaMemcpy2D(data, bytes, staging, bytes, bytes, size_t{1} << 40, up));
  show(cudaMemcpy2D(data, 8, staging, 8, 64, 4, up));
  show(cudaMemcpy(data, staging, bytes, static_cast<cudaMemcpyKind>(7)));
  show(cudaMemcpy3D(nullptr));
  show(cudaMemcpyToSymbol(static_cast<const void*>(wild), staging, bytes));
  show(cudaMemset(wild, 0, bytes));
  show(cudaMemset(data, 0, size_t{1} << 62));
  show(cudaMalloc(static_cast<void**>(nullptr), bytes));
  show(cudaMalloc(&wild, SIZE_MAX));
  show(cudaFree(reinterpret_cast<void*>(8)));
  show(cudaGetLastError());
  return device_holds(data);
}

// reports: cudaMemcpy
// verified: 1
TRANSPARENT(segfault_inside_a_copy) {
  float* data = device_sequence();
  void* unreadable = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::puts("before the copy");
  std::fflush(stdout);
  show(cudaMemcpy(data, unreadable, bytes, up));
  return true;
}

// builds: shared per-thread
// verified: 2
CORRECT(cupti_taken_by_a_profiler) {
  using Callback = void(void*, int, unsigned, const void*);
  void* cupti = dlopen(("libcupti.so." + std::to_string(CUDART_VERSION / 1000)).c_str(), RTLD_NOW);
  require(cupti != nullptr);
  auto* subscribe = reinterpret_cast<int (*)(void**, Callback*, void*)>(dlsym(cupti, "cuptiSubscribe"));
  Callback* ignore = [](void*, int, unsigned, const void*) {};
  void* subscriber = nullptr;
  subscribe(&subscriber, ignore, nullptr);
  return device_holds(device_sequence());
}

// alone: it takes all device memory
// verified: 10
// counted: 10
// verified: 2
CORRECT(last_free_memory_is_left_to_the_program) {
  constexpr size_t spare = size_t{16} << 20, large = size_t{1} << 20;
  float *data = device_buffer(large), *staging = pinned_sequence(), *reserve = device_buffer(spare);
  Values pageable(large / sizeof(float));
  // The stream and the kernel take their own memory here.
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, twice);
  cudaMemset(data, 0, large);
  std::vector<void*> ballast;
  for (size_t size = size_t{1} << 36; size >= 65536; size /= 4) {
    for (void* block = nullptr; cudaMalloc(&block, size) == cudaSuccess;) ballast.push_back(block);
  }
  cudaFree(reserve);

  for (const size_t size : {size_t{400}, bytes, large}) {
    cudaMemcpy(data, pageable.data(), size, up);
    cudaMemcpy(pageable.data(), data, size, down);
  }
  cudaMemcpyAsync(data, staging, bytes, up);
  twice<<<blocks, threads>>>(data);
  cudaMemcpyAsync(staging, data, bytes, down);
  const bool right = cudaDeviceSynchronize() == cudaSuccess && holds(staging, 2);
  const bool all_left = cudaMalloc(&reserve, spare) == cudaSuccess;

  for (void* block : ballast) cudaFree(block);
  return right && all_left && device_holds(device_sequence());
}

// The start of CUPTI's record of a kernel.
struct KernelRecord {
  uint32_t kind, other[3];
  uint64_t start, end;
};

template <class... Arguments>
static int call_cupti(const char* name, Arguments... arguments) {
  static void* cupti = dlopen(("libcupti.so." + std::to_string(CUDART_VERSION / 1000)).c_str(), RTLD_NOW);
  require(cupti != nullptr);
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(cupti, name))(arguments...);
}

// builds: shared per-thread
CORRECT(own_trace_of_kernels) {
  constexpr int concurrent_kernel = 10, launches = 1000;
  static int timed = 0;
  const auto lend = [](void** buffer, size_t* size, size_t* most) {
    *buffer = std::malloc(*size = 1 << 20), *most = 0;
  };
  const auto take = [](void*, uint32_t, void* buffer, size_t, size_t used) {
    for (KernelRecord* at = nullptr; call_cupti("cuptiActivityGetNextRecord", buffer, used, &at) == 0;)
      timed += at->kind == concurrent_kernel && at->start != 0 && at->end > at->start;
  };
  float* data = device_buffer();
  call_cupti("cuptiActivityRegisterCallbacks", +lend, +take);
  call_cupti("cuptiActivityEnable", concurrent_kernel);
  for (int i = 0; i < launches; i++) generate<<<blocks, threads>>>(data);
  cudaDeviceSynchronize();
  call_cupti("cuptiActivityFlushAll", 1);
  return timed == launches;
}
