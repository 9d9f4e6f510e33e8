// Copies through the driver API are verified.
#include "driver.h"

// verified: 7
CORRECT(driver_linear_copies) {
  Job job;
  const CUdeviceptr second = device_buffer(), third = device_buffer();
  float* staging = pinned_zeros();
  CUstream stream = new_stream();
  job.run(stream);
  cuMemcpyDtoDAsync(second, job.data, bytes, stream);
  cuMemcpyDtoHAsync(staging, second, bytes, stream);
  cuMemcpyHtoDAsync(third, staging, bytes, stream);
  cuStreamSynchronize(stream);
  cuMemcpy(second, third, bytes);
  cuMemcpyPeer(job.data, job.context, second, job.context, bytes);
  return device_holds(job.data, 2);
}

// verified: 3
CORRECT(driver_plane_and_volume) {
  const Job job;
  Values values = sequence(plane_count), result(plane_count);
  CUdeviceptr plane = 0;
  size_t pitch = 0;
  cuMemAllocPitch(&plane, &pitch, row_bytes, rows, sizeof(float));
  const CUDA_MEMCPY2D upload = plane_upload(plane, pitch, values.data());
  cuMemcpy2D(&upload);
  CUDA_MEMCPY3D download{};
  download.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  download.srcDevice = plane;
  download.srcPitch = pitch;
  download.dstMemoryType = CU_MEMORYTYPE_HOST;
  download.dstHost = result.data();
  download.dstPitch = download.WidthInBytes = row_bytes;
  download.srcHeight = download.dstHeight = download.Height = rows / planes;
  download.Depth = planes;
  cuMemcpy3D(&download);
  return result == values;
}

// verified: 3
CORRECT(driver_array) {
  const Job job;
  const CUDA_ARRAY_DESCRIPTOR shape{count, 0, CU_AD_FORMAT_FLOAT, 1};
  CUarray array = nullptr;
  Values result(count);
  cuArrayCreate(&array, &shape);
  cuMemcpyDtoA(array, 0, job.data, bytes);
  cuMemcpyAtoH(result.data(), array, 0, bytes);
  return holds(result.data());
}

// verified: 3
CORRECT(copy_across_adjacent_mappings) {
  const Job job;
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  size_t page = 0;
  require(cuMemGetAllocationGranularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM) == CUDA_SUCCESS);
  CUdeviceptr base = 0;
  cuMemAddressReserve(&base, 4 * page, 0, 0, 0);
  for (size_t offset : {size_t{0}, page}) {
    CUmemGenericAllocationHandle handle = 0;
    cuMemCreate(&handle, page, &properties, 0);
    cuMemMap(base + offset, page, 0, handle, 0);
  }
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  cuMemSetAccess(base, 2 * page, &access, 1);
  const CUdeviceptr seam = base + page - bytes / 2;
  cuMemcpyHtoD(seam, sequence().data(), bytes);
  return device_holds(seam);
}

// verified: 3
CORRECT(second_context) {
  const Job job;
  CUcontext context = new_context();
  const CUdeviceptr data = device_buffer();
  cuMemcpyHtoD(data, sequence().data(), bytes);
  const bool right = device_holds(data);
  cuCtxDestroy(context);
  return right;
}

// It is too large to be read back behind an asynchronous copy.
// verified: 3
CORRECT(large_upload_to_another_context) {
  constexpr size_t size = size_t{96} << 20U;
  const Job job;
  void* host = nullptr;
  cuMemHostAlloc(&host, size, CU_MEMHOSTALLOC_PORTABLE);
  std::copy_n(sequence().data(), count, static_cast<float*>(host));
  const CUdeviceptr data = device_buffer(size);
  CUcontext other = new_context();
  cuMemcpyHtoDAsync(data, host, size, new_stream());
  cuCtxSynchronize();
  cuCtxDestroy(other);
  cuCtxSetCurrent(job.context);
  return device_holds(data);
}
