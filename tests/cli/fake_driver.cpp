// A libcuda.so.1 with one sm_90 GPU in host memory, for `cuaudit doctor`. With LOSE_UPLOADS set it drops uploads.
#include <cuda.h>

#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

std::vector<char> memory;

template <class Value>
CUresult give(Value* result, Value value) {
  *result = value;
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return give(version, 12040); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return give(device, ordinal); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) { return give(context, CUcontext{}); }
CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::strncpy(name, "Fake GPU", static_cast<std::size_t>(size));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  if (attribute == CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED) return give(value, 1);
  return give(value, attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0);
}

CUresult cuMemAlloc(CUdeviceptr* buffer, std::size_t size) {
  memory.resize(size);
  return give(buffer, CUdeviceptr{1});
}

CUresult cuMemcpyHtoD(CUdeviceptr /*to*/, const void* from, std::size_t size) {
  if (std::getenv("LOSE_UPLOADS") == nullptr) std::memcpy(memory.data(), from, size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr /*from*/, std::size_t size) {
  std::memcpy(to, memory.data(), size);
  return CUDA_SUCCESS;
}
