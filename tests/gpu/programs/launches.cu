// failed-launch, stale-result, kernel-fault and noop-kernel.
#include "runtime.h"

__global__ void __launch_bounds__(threads) twice_in_small_blocks(float* data) { data[thread_index()] *= 2; }

__global__ void gather(float* out, const float* in, long long stride) {
  out[thread_index()] = in[thread_index() * stride];
}

__global__ void store_at_byte(char* data, int offset) { *reinterpret_cast<float*>(data + offset) = 1; }

__global__ void halve_above(float* data, float limit) {
  if (data[thread_index()] > limit) data[thread_index()] /= 2;
}

constexpr long long wild_stride = 1LL << 32;

FAULTY(grid_too_tall) {
  float* data = device_sequence();
  Values result(count);
  twice<<<dim3(blocks, fixed ? 1 : 70000), threads>>>(data);  // expect: failed-launch
  cudaMemcpy(result.data(), data, bytes, down);               // expect: stale-result
  return holds(result.data(), 2);
}

FAULTY(block_too_deep) {
  float* data = device_buffer();
  generate<<<blocks, fixed ? dim3(threads) : dim3(1, 1, threads)>>>(data);  // expect: failed-launch
  return device_holds(data);
}

FAULTY(launch_bounds_exceeded) {
  float *data = device_buffer(), *staging = pinned_sequence();
  cudaStream_t stream = new_stream();
  const int width = fixed ? threads : 4 * threads;
  cudaMemcpyAsync(data, staging, bytes, up, stream);
  twice_in_small_blocks<<<count / width, width, 0, stream>>>(data);  // expect: failed-launch
  cudaMemcpyAsync(staging, data, bytes, down, stream);               // expect: stale-result
  cudaStreamSynchronize(stream);
  return holds(staging, 2);
}

FAULTY(launch_call_wants_too_much_shared_memory) {
  float* data = device_sequence();
  void* arguments[] = {&data};
  cudaLaunchKernel(twice, blocks, threads, arguments, fixed ? 1024 : 1 << 20);  // expect: failed-launch
  return device_holds(data, 2);
}

FAULTY(cooperative_grid_too_large) {
  float* data = device_sequence();
  void* arguments[] = {&data};
  cudaLaunchCooperativeKernel(twice, fixed ? blocks : 1 << 20, threads, arguments);  // expect: failed-launch
  return device_holds(data, 2);
}

// bug-flags: -gencode arch=compute_75,code=sm_75
FAULTY(built_for_an_older_gpu) {
  require(device_attribute(cudaDevAttrComputeCapabilityMajor) > 7);
  float* data = device_sequence();
  twice<<<blocks, threads>>>(data);  // expect: failed-launch
  return device_holds(data, 2);
}

CORRECT(tunes_shared_memory) {
  float* data = device_sequence();
  for (size_t shared = 1 << 20; shared > 0; shared /= 4) {
    twice<<<blocks, threads, shared>>>(data);
    if (cudaGetLastError() == cudaSuccess) break;
  }
  return device_holds(data, 2);
}

// verified: 2
CORRECT(plain_round_trip) { return device_holds(device_sequence()); }

FAULTY(fault_reported_by_a_checked_wait) {
  float *in = device_sequence(), *out = device_buffer();
  gather<<<blocks, threads>>>(out, in, fixed ? 1 : wild_stride);  // expect: kernel-fault
  return cudaDeviceSynchronize() == cudaSuccess && device_holds(out);
}

FAULTY(misaligned_store) {
  float* data = device_sequence();
  cudaStream_t stream = new_stream();
  store_at_byte<<<1, 1, 0, stream>>>(reinterpret_cast<char*>(data), fixed ? 0 : 1);  // expect: kernel-fault
  cudaStreamSynchronize(stream);
  return device_holds(data);
}

FAULTY(fault_inside_a_graph) {
  float *in = device_sequence(), *out = device_buffer();
  cudaStream_t stream = new_stream();
  const long long stride = fixed ? 1 : wild_stride;
  cudaGraphExec_t graph = captured(stream, [&] { gather<<<blocks, threads, 0, stream>>>(out, in, stride); });
  cudaGraphLaunch(graph, stream);  // expect: kernel-fault
  cudaStreamSynchronize(stream);
  return device_holds(out);
}

// options: --deep
FAULTY(fault_in_the_middle_of_a_pipeline) {
  float *in = device_buffer(), *out = device_buffer();
  generate<<<blocks, threads>>>(in);
  gather<<<blocks, threads>>>(out, in, fixed ? 1 : wild_stride);  // expect: kernel-fault
  twice<<<blocks, threads>>>(out);
  return device_holds(out, 2);
}

// options: --deep
CORRECT(threshold_never_reached) {
  float* data = device_sequence();
  for (int pass = 0; pass < 2; pass++) halve_above<<<blocks, threads>>>(data, 1e9F);
  return device_holds(data);
}

__global__ void halve_first(float* data, int length) {
  if (thread_index() < length) data[thread_index()] /= 2;
}

// options: --deep
FAULTY(length_is_zero) {
  float* data = device_sequence();
  halve_first<<<blocks, threads>>>(data, fixed ? count : 0);  // expect: noop-kernel
  return device_holds(data, 0.5F);
}

// options: --deep
CORRECT(last_pass_changes_nothing) {
  float* data = device_sequence();
  for (int pass = 0; pass < 4; pass++) halve_above<<<blocks, threads>>>(data, count / 4);
  Values result(count);
  cudaMemcpy(result.data(), data, bytes, down);
  return result.back() == count / 4;
}

// options: --deep
CORRECT(timed_launch_rewrites_its_warm_up) {
  float* data = device_buffer();
  generate<<<blocks, threads>>>(data);
  for (int pass = 0; pass < 3; pass++) generate<<<blocks, threads>>>(data);
  return device_holds(data);
}

// options: --deep
CORRECT(warm_up_with_one_thread) {
  float* data = device_sequence();
  halve_above<<<1, 1>>>(data, 1e9F);
  halve_above<<<blocks, threads>>>(data, 0);
  return device_holds(data, 0.5F);
}

__global__ void scale_by(float* data, float factor) { data[thread_index()] *= factor; }

FAULTY(integer_passed_for_a_float) {
  float* data = device_sequence();
  int whole = 3;
  float real = 3;
  void* arguments[] = {&data, fixed ? static_cast<void*>(&real) : &whole};
  cudaLaunchKernel(reinterpret_cast<void*>(scale_by), blocks, threads, arguments);  // expect: argument-mismatch
  return device_holds(data, 3);
}
