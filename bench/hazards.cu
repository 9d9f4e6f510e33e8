// Workloads in which a misplaced probe costs many times its own length.
#include <cuda.h>

#include <algorithm>

#include "workload_parts.cuh"

// Only the short part between the two stretches depends on the launch before.
__global__ void dependent_step(int* counts) {
  spin_for(20);
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  counts[threadIdx.x]++;
  spin_for(20);
}

template <class Body>
__global__ void for_each_index(int count, Body body) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}

template <class Body>
void for_each(int count, Body body) {
  for_each_index<<<(count + 255) / 256, 256>>>(count, body);
  check(cudaGetLastError());
}

static void shared_queues(long iterations) {
  static const auto streams = new_streams(32);
  for (long i = 0; i < iterations; i++) {
    for (const cudaStream_t stream : streams) compute_for<<<1, 32, 0, stream>>>(5000);
    finish();
  }
}

static void dependent_launches(long iterations) {
  static const auto streams = new_streams(1);
  static int* const counts = reinterpret_cast<int*>(on_device(100 * sizeof(int)));
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{1, 100, 0, streams[0], &attribute, 1};
  for (long i = 1; i <= iterations; i++) {
    check(cudaLaunchKernelEx(&configuration, dependent_step, counts));
    if (i % 100 == 0) finish();
  }
  finish();
}

static void one_processor(long iterations) {
  constexpr size_t size = 8 * mebibyte, lanes = 3;
  static const auto streams = new_streams(lanes);
  static char *const hosts = pinned(lanes * size), *const devices = on_device(lanes * size);
  for (long i = 0; i < iterations; i++) {
    for (size_t lane = 0; lane < lanes; lane++) {
      char *host = hosts + lane * size, *device = devices + lane * size;
      check(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, streams[lane]));
      fill<<<256, 256, 0, streams[lane]>>>(reinterpret_cast<float*>(device), size / sizeof(float), i);
      check(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, streams[lane]));
    }
    finish();
  }
}

// The primary context's kernel outlasts the copies.
static void second_context(long iterations) {
  constexpr size_t size = 256 << 10;
  static const CUcontext second = [] {
    finish();
    CUcontext made = nullptr;
#if CUDA_VERSION >= 13000
    const CUresult status = cuCtxCreate(&made, nullptr, 0, 0);
#else
    const CUresult status = cuCtxCreate(&made, 0, 0);
#endif
    check(static_cast<cudaError_t>(status));
    cuCtxPopCurrent(&made);
    return made;
  }();
  compute_for<<<1, 32>>>(100'000);
  cuCtxPushCurrent(second);
  static const auto streams = new_streams(1);
  static char *const host = pinned(size), *const device = on_device(size);
  for (long i = 0; i < iterations; i++) {
    host[0] = static_cast<char>(i);
    check(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, streams[0]));
    check(cudaStreamSynchronize(streams[0]));
  }
  cuCtxPopCurrent(nullptr);
  after_timing = finish;
}

// A time step of a grid code: many tiny updates of borders, a few sweeps, and one value for the host.
void lambdas(long iterations) {
  constexpr int side = 960, cells = side * side;
  static const auto fields = [] {
    std::vector<double*> made(30);
    std::generate(made.begin(), made.end(),
                  [] { return reinterpret_cast<double*>(on_device(cells * sizeof(double))); });
    return made;
  }();
  for (long step = 0; step < iterations; step++) {
    for (double* field : fields) {
      for_each(side, [=] __device__(int i) { field[i] = field[i + side]; });
      for_each(side, [=] __device__(int i) { field[cells - 1 - i] = field[cells - 1 - i - side]; });
      for_each(side, [=] __device__(int i) { field[i * side] = field[i * side + 1]; });
    }
    for (size_t first = 0; first + 6 <= fields.size(); first += 2) {
      const double *a = fields[first], *b = fields[first + 1], *c = fields[first + 2], *d = fields[first + 3];
      double *mean = fields[first + 4], *smoothed = fields[first + 5];
      for_each(cells, [=] __device__(int i) {
        mean[i] = (a[i] + b[i] + c[i] + d[i]) / 4 + 1;
        smoothed[i] = (smoothed[i] + a[i]) / 2;
      });
    }
    double centre = 0;
    check(cudaMemcpy(&centre, fields.back() + cells / 2, sizeof centre, cudaMemcpyDeviceToHost));
  }
}

int main() {
  answer_requests({{"shared_queues", shared_queues},
                   {"dependent_launches", dependent_launches},
                   {"one_processor", one_processor},
                   {"second_context", second_context},
                   {"lambdas", lambdas},
                   {"deep_lambdas", lambdas}});
}
