// The names and regions that a program gives through NVTX and through Kokkos's tools interface.
#include "kokkos_tools.h"
#include "runtime.h"

#if __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>

static void push(const char* name) { nvtxRangePushA(name); }
static void pop() { nvtxRangePop(); }

static float* carve(float* at, const char* name) {
  const nvtxMemVirtualRangeDesc_t range{bytes, at};
  const nvtxMemRegionsRegisterBatch_t regions{
      NVTX_EXT_COMPATID_MEM, sizeof regions, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, NVTX_MEM_HEAP_HANDLE_PROCESS_WIDE, 1,
      sizeof range,          &range};
  nvtxMemRegionsRegister(nullptr, &regions);
  nvtxMemRegionNameDesc_t named{NVTX_MEM_REGION_REF_TYPE_POINTER, NVTX_MESSAGE_TYPE_ASCII, {at}};
  named.name.ascii = name;
  const nvtxMemRegionsNameBatch_t names{NVTX_EXT_COMPATID_MEM, sizeof names, 0, 1, sizeof named, &named};
  nvtxMemRegionsName(nullptr, &names);
  return at;
}

static void release(float* region) {
  const nvtxMemRegionRef_t reference{region};
  const nvtxMemRegionsUnregisterBatch_t regions{
      NVTX_EXT_COMPATID_MEM, sizeof regions, NVTX_MEM_REGION_REF_TYPE_POINTER, 1, sizeof reference, &reference};
  nvtxMemRegionsUnregister(nullptr, &regions);
}
#else
static void push(const char*) { require(false); }
static void pop() {}
static float* carve(float* at, const char*) { return require(false), at; }
static void release(float*) {}
#endif

__global__ void number_from(float* out, int first, int end) {
  const int i = thread_index() + first;
  if (i < end) out[i] = static_cast<float>(i + 1);
}

// bug-reports: "(in `forward`)"
FAULTY(refused_launch_in_a_range) {
  float* data = device_sequence();
  push("step 1");
  push("forward");
  twice<<<fixed ? blocks : 1, fixed ? threads : count>>>(data);  // expect: failed-launch
  pop();
  pop();
  return device_holds(data, 2);
}

// options: --deep
// bug-reports: "past the end of the buffer `weights`"
FAULTY(overrun_into_the_next_region) {
  float* arena = device_buffer(4 * bytes);
  float* weights = carve(arena, "weights");
  carve(arena + count, "biases");
  number_from<<<blocks + 1, threads>>>(weights, 0, fixed ? count : count + 1);  // expect: kernel-overrun
  return device_holds(weights);
}

// options: --deep
// bug-reports: "before the start of the buffer `weights`"
FAULTY(underrun_into_a_gap_between_regions) {
  float* weights = carve(device_buffer(4 * bytes) + count, "weights");
  number_from<<<blocks + 1, threads>>>(weights, fixed ? 0 : -1, count);  // expect: kernel-overrun
  return device_holds(weights);
}

FAULTY(launch_on_a_released_region) {
  float* weights = carve(device_buffer(4 * bytes) + count, "weights");
  if (!fixed) release(weights);
  generate<<<blocks, threads>>>(weights);  // expect: use-after-free
  return device_holds(weights);
}

// options: --deep
CORRECT(arena_is_cleared_whole_and_used_beside_its_regions) {
  float* arena = device_buffer(4 * bytes);
  float* weights = carve(arena, "weights");
  cudaMemset(arena, 0, 4 * bytes);
  generate<<<blocks, threads>>>(weights);
  generate<<<blocks, threads>>>(arena + count);
  return device_holds(weights) && device_holds(arena + count);
}

// options: --deep
// bug-reports: "kernel `diffuse` wrote before the start of the buffer `temperature`" "element -1"
FAULTY(index_in_front_of_a_view) {
  const View temperature("temperature", bytes);
  const LabelledKernel label("diffuse");
  number_from<<<blocks + 1, threads>>>(temperature.data, fixed ? 0 : -1, count);  // expect: kernel-overrun
  return device_holds(temperature.data) && !kokkos_tools.fences();
}

struct Roots {
  float *in, *out;
  float shift;
};
__constant__ Roots constant_functor;

__global__ void run_constant_functor() {
  constant_functor.out[thread_index()] = sqrtf(constant_functor.in[thread_index()] - constant_functor.shift);
}

// options: --deep
// bug-reports: "kernel `roots` first wrote NaN, at element 0 of the buffer `out`"
FAULTY(nan_from_a_functor_in_constant_memory) {
  const View in("in", bytes), out("out", bytes);
  generate<<<blocks, threads>>>(in.data);
  const Roots roots{in.data, out.data, fixed ? 0 : 5.0F};
  const LabelledKernel label("roots");
  cudaMemcpyToSymbolAsync(constant_functor, &roots, sizeof roots);
  run_constant_functor<<<blocks, threads>>>();  // expect: not-a-number
  Values values(count);
  cudaMemcpy(values.data(), out.data, bytes, down);
  return values[0] == 1;
}
