// The rules hold for programs on the driver API.
#include "driver.h"

FAULTY(driver_allocation_ignored) {
  const Job job;
  CUdeviceptr buffer = 0;
  cuMemAlloc(&buffer, fixed ? bytes : size_t{1} << 45);  // expect: unchecked-error
  cuMemcpyDtoD(buffer, job.data, bytes);
  return device_holds(buffer);
}

FAULTY(driver_block_too_large) {
  Job job;
  Values result(count);
  const unsigned width = fixed ? threads : count;
  cuLaunchKernel(job.twice, blocks, 1, 1, width, 1, 1, 0, nullptr, job.arguments, nullptr);  // expect: failed-launch
  cuMemcpyDtoH(result.data(), job.data, bytes);                                              // expect: stale-result
  return holds(result.data(), 2);
}

FAULTY(driver_grid_runs_off_the_buffer) {
  Job job;
  const unsigned grid = fixed ? blocks : 1 << 24;
  cuLaunchKernel(job.twice, grid, 1, 1, threads, 1, 1, 0, nullptr, job.arguments, nullptr);  // expect: kernel-fault
  return device_holds(job.data, 2);
}

FAULTY(driver_global_too_small) {
  const Job job;
  CUdeviceptr weights = 0;
  size_t size = 0;
  cuModuleGetGlobal(&weights, &size, job.module, "weights");
  cuMemcpyHtoD(weights, sequence().data(), fixed ? size : bytes);  // expect: out-of-bounds
  return cuCtxSynchronize() == CUDA_SUCCESS;
}

FAULTY(driver_fill_counts_bytes) {
  const Job job;
  cuMemsetD32(job.data, 0, fixed ? count : bytes);  // expect: out-of-bounds
  return device_holds(job.data, 0);
}

FAULTY(driver_download_from_null) {
  const Job job;
  Values result(count);
  cuMemcpyDtoH(result.data(), fixed ? job.data : 0, bytes);  // expect: wrong-pointer
  return holds(result.data());
}

FAULTY(driver_copy_after_free) {
  const Job job;
  const CUdeviceptr clone = device_buffer();
  if (!fixed) cuMemFree(job.data);
  cuMemcpyDtoD(clone, job.data, bytes);  // expect: use-after-free
  return cuCtxSynchronize() == CUDA_SUCCESS;
}

FAULTY(driver_double_free) {
  const Job job;
  if (!fixed) cuMemFree(job.data);
  cuMemFree(job.data);  // expect: invalid-free
  return true;
}

FAULTY(driver_download_counts_elements) {
  Job job;
  Values result(count);
  job.run();
  cuMemcpyDtoH(result.data(), job.data, fixed ? bytes : result.size());  // expect: short-copy
  return holds(result.data(), 2);
}

FAULTY(driver_result_overwritten) {
  Job job;
  const Values result(count);
  job.run();
  if (fixed) return device_holds(job.data, 2);
  cuMemcpyHtoD(job.data, result.data(), bytes);  // expect: lost-result
  cuMemFree(job.data);
  return holds(result.data(), 2);
}

FAULTY(driver_download_of_a_fresh_buffer) {
  const Job job;
  Values result(count);
  cuMemcpyDtoH(result.data(), fixed ? job.data : device_buffer(), bytes);  // expect: uninitialized-read
  return holds(result.data());
}

FAULTY(driver_pitch_ignored) {
  const Job job;
  const Values values = sequence(plane_count);
  CUdeviceptr plane = 0;
  size_t pitch = 0;
  cuMemAllocPitch(&plane, &pitch, row_bytes, rows, sizeof(float));
  const CUDA_MEMCPY2D upload = plane_upload(plane, fixed ? pitch : row_bytes, values.data());
  cuMemcpy2DUnaligned(&upload);  // expect: pitch-mismatch
  return cuCtxSynchronize() == CUDA_SUCCESS;
}

FAULTY(driver_source_refilled_early) {
  const Job job;
  float* staging = pinned_zeros();
  CUstream stream = new_stream();
  cuLaunchKernel(job.linger, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
  cuMemcpyHtoDAsync(job.data, staging, bytes, stream);  // expect: in-flight-buffer
  if (fixed) cuStreamSynchronize(stream);
  number(staging);
  cuStreamSynchronize(stream);
  return device_holds(job.data, 0);
}

FAULTY(driver_download_not_awaited) {
  const Job job;
  float* result = pinned_zeros();
  CUstream stream = new_stream();
  cuMemcpyDtoHAsync(result, job.data, bytes, stream);  // expect: unsynced-copy
  if (fixed) cuStreamSynchronize(stream);
  return holds(result);
}

FAULTY(driver_copies_race) {
  const Job job;
  float *result = pinned_zeros(), *next = pinned_zeros();
  CUstream outward = new_stream(), inward = new_stream();
  cuMemcpyDtoHAsync(result, job.data, bytes, outward);
  cuMemcpyHtoDAsync(job.data, next, bytes, fixed ? outward : inward);  // expect: stream-race
  cuCtxSynchronize();
  return holds(result);
}
