// Device code for the readers of cubins. A comment that starts with "line:" names its line for the tests.
#include <cooperative_groups.h>
#include <cuda/atomic>

#define KERNEL extern "C" __global__ void

using DeviceAtomic = cuda::atomic_ref<int, cuda::thread_scope_device>;

KERNEL plain(int* out, const int* in) { out[threadIdx.x] = in[threadIdx.x]; }
KERNEL read_only(int4* __restrict__ out, const int4* __restrict__ in) { out[threadIdx.x] = in[threadIdx.x]; }
KERNEL through_ldg(int* out, const int* in) { out[threadIdx.x] = __ldg(in + threadIdx.x); }
KERNEL streaming(int* out, const int* in) { __stcs(out + threadIdx.x, __ldcs(in + threadIdx.x)); }
KERNEL volatile_copy(volatile int* out, const volatile int* in) { *out = *in; }
KERNEL relaxed_copy(int* out, int* in) {
  DeviceAtomic(*out).store(DeviceAtomic(*in).load(cuda::memory_order_relaxed), cuda::memory_order_relaxed);
}
KERNEL block_copy(int* out, int* in) {
  using BlockAtomic = cuda::atomic_ref<int, cuda::thread_scope_block>;
  BlockAtomic(*out).store(BlockAtomic(*in).load(cuda::memory_order_relaxed), cuda::memory_order_relaxed);
}

KERNEL device_fence() { __threadfence(); }
KERNEL block_fence() { __threadfence_block(); }
KERNEL system_fence() { __threadfence_system(); }
KERNEL release(int* flag) { DeviceAtomic(*flag).store(1, cuda::memory_order_release); }
KERNEL acquire(int* out, int* flag) { *out = DeviceAtomic(*flag).load(cuda::memory_order_acquire); }
KERNEL grid_sync() { cooperative_groups::this_grid().sync(); }
KERNEL barrier_and_atomic(int* sum) {
  __syncthreads();
  atomicAdd(sum, 1);
}

// Each of these has one load, which comes before its stores.
KERNEL divides(float* values, float divisor) { values[threadIdx.x] /= divisor; }
KERNEL divides_doubles(double* values, double divisor) { values[threadIdx.x] /= divisor; }
KERNEL divides_longs(long* values, long divisor) { values[threadIdx.x] /= divisor; }
KERNEL in_bounds(int* values, unsigned count) {
  if (threadIdx.x < count) values[threadIdx.x]++;
}
KERNEL stores_if_zero(int* flag) {
  if (*flag == 0) *flag = 1;
}
KERNEL skips_far(volatile float* values) {
  float value = *values;
  if (value != 0) {
#pragma unroll
    for (int i = 0; i < 300; i++) value = value * value + 1;
    values[1] = value;
  }
  values[2] = 1;
}

__device__ __forceinline__ void inner(int* out) {
  *out = 7;  // line: inner
}

__device__ __forceinline__ void outer(int* out) {
  inner(out + threadIdx.x);  // line: outer
}

KERNEL inlines(int* out) {
  outer(out);  // line: inlines
}

__device__ __noinline__ void apart(int* out) {
  *out = 9;  // line: apart
}

KERNEL calls(int* out) { apart(out + threadIdx.x); }

template <class Value>
__global__ void fill(Value* out) {
  out[threadIdx.x] = 1;  // line: fill
}
template __global__ void fill(float*);
template __global__ void fill(char*);

template <class Body>
__global__ void each(Body body) {
  body(threadIdx.x);  // line: each
}

void launch(int* out) {
  each<<<1, 1>>>([=] __device__(unsigned index) {
    out[index] = 3;  // line: lambda
  });
}
