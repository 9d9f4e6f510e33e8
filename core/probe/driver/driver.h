// The driver's entry points, taken from the copy that the program has loaded. cuaudit never starts CUDA itself.
#pragma once

#include <cuda.h>

#include <string>

#include <functional>
#include "core/model/basics.h"
#include "core/model/event.h"

namespace cuaudit::probe {

// Gives the address of an entry point, or null.
using Lookup = std::function<void*(const char* name)>;

// Of a library that dlopen has returned.
Lookup symbols_of(void* library);

// An entry point that this driver lacks fails when called.
template <class Function>
class DriverFunction;

template <class... Parameters>
class DriverFunction<CUresult(Parameters...)> {
 public:
  DriverFunction(const Lookup& library, const char* name)
      : function_(reinterpret_cast<CUresult (*)(Parameters...)>(library(name))) {}

  explicit operator bool() const { return function_ != nullptr; }

  CUresult operator()(Parameters... arguments) const {
    return function_ != nullptr ? function_(arguments...) : CUDA_ERROR_NOT_SUPPORTED;
  }

 private:
  CUresult (*function_)(Parameters...);
};

using LogCallback = void (*)(void* data, int level, char* message, std::size_t length);

// cuda.h renames functions to their current version, and both the member and the looked-up name follow it.
#define CUAUDIT_QUOTED(name) #name
#define CUAUDIT_ENTRY(name) \
  DriverFunction<decltype(::name)> name { library, CUAUDIT_QUOTED(name) }

struct Driver {
  Lookup library;

  CUAUDIT_ENTRY(cuCtxGetCurrent);
  CUAUDIT_ENTRY(cuCtxGetDevice);
  CUAUDIT_ENTRY(cuCtxGetId);
  CUAUDIT_ENTRY(cuCtxPushCurrent);
  CUAUDIT_ENTRY(cuCtxPopCurrent);
  CUAUDIT_ENTRY(cuCtxSynchronize);
  CUAUDIT_ENTRY(cuDeviceGetAttribute);
  CUAUDIT_ENTRY(cuDeviceGetName);
  CUAUDIT_ENTRY(cuDevicePrimaryCtxGetState);
  CUAUDIT_ENTRY(cuPointerGetAttribute);
  CUAUDIT_ENTRY(cuPointerGetAttributes);
  CUAUDIT_ENTRY(cuMemGetAddressRange);
  CUAUDIT_ENTRY(cuMemGetInfo);
  CUAUDIT_ENTRY(cuMemAlloc);
  CUAUDIT_ENTRY(cuMemHostRegister);
  CUAUDIT_ENTRY(cuMemHostGetDevicePointer);
  CUAUDIT_ENTRY(cuMemcpyAsync);
  CUAUDIT_ENTRY(cuMemcpy3DAsync);
  CUAUDIT_ENTRY(cuMemsetD8Async);
  CUAUDIT_ENTRY(cuModuleLoadData);
  CUAUDIT_ENTRY(cuModuleGetFunction);
  CUAUDIT_ENTRY(cuModuleGetGlobal);

  CUAUDIT_ENTRY(cuLaunchKernel);
  CUAUDIT_ENTRY(cuStreamCreateWithPriority);
  CUAUDIT_ENTRY(cuStreamDestroy);
  CUAUDIT_ENTRY(cuStreamWriteValue32);
  CUAUDIT_ENTRY(cuStreamWaitValue32);
  CUAUDIT_ENTRY(cuStreamIsCapturing);
  CUAUDIT_ENTRY(cuStreamQuery);
  CUAUDIT_ENTRY(cuStreamSynchronize);
  CUAUDIT_ENTRY(cuThreadExchangeStreamCaptureMode);
  CUAUDIT_ENTRY(cuFuncGetAttribute);
  CUAUDIT_ENTRY(cuFuncGetModule);
  CUAUDIT_ENTRY(cuKernelGetAttribute);
  CUAUDIT_ENTRY(cuKernelGetFunction);
  CUAUDIT_ENTRY(cuGraphGetNodes);
  CUAUDIT_ENTRY(cuGraphNodeGetType);
  CUAUDIT_ENTRY(cuGraphKernelNodeGetParams);
  CUAUDIT_ENTRY(cuGraphMemcpyNodeGetParams);
  CUAUDIT_ENTRY(cuGraphMemsetNodeGetParams);
  CUAUDIT_ENTRY(cuGraphMemAllocNodeGetParams);
  CUAUDIT_ENTRY(cuGraphChildGraphNodeGetGraph);
  CUAUDIT_ENTRY(cuGraphEventRecordNodeGetEvent);
  CUAUDIT_ENTRY(cuGraphEventWaitNodeGetEvent);

  // Newer than CUDA 12.0's header. A function and a kernel handle are both passed as void*.
  DriverFunction<CUresult(void*, std::size_t, std::size_t*, std::size_t*)> function_parameter{library,
                                                                                              "cuFuncGetParamInfo"};
  DriverFunction<CUresult(void*, std::size_t, std::size_t*, std::size_t*)> kernel_parameter{library,
                                                                                            "cuKernelGetParamInfo"};
  DriverFunction<CUresult(const char**, void*)> function_name{library, "cuFuncGetName"};
  DriverFunction<CUresult(const char**, void*)> kernel_name{library, "cuKernelGetName"};
  DriverFunction<CUresult(CUfunction)> load_function{library, "cuFuncLoad"};
  DriverFunction<CUresult(LogCallback, void*, void**)> register_log{library, "cuLogsRegisterCallback"};
};

#undef CUAUDIT_ENTRY
#undef CUAUDIT_QUOTED

// That of `probes()`. Null until the program has loaded the driver.
const Driver* driver();

// Why the driver cannot be loaded; empty if it is loaded or can be.
std::string why_no_driver();

struct Current {
  Handle context{};
  int device = -1;
};
Current current_context();

// A thread has no context until its first call has made one current.
void find_context(Call& call);

// The same for one thread's calls. For work that is only queued, it does not ask again for the device of the latest
// context. A reset, an allocation or any other call makes it ask, since a new context can have an old one's handle.
class ContextReader {
 public:
  void find(Call& call);

 private:
  Current latest_;
  std::uint64_t generation_ = 0;
};

// Zero if unknown.
int device_attribute(CUdevice_attribute attribute, int device);
std::string device_name(int device);
// 90 for sm_90.
int architecture_of(int device);
// True if unknown.
bool has_primary_context(int device);

// While one lives, this thread's calls do not break another thread's stream capture.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Driver& api) : api_(api) { api_.cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { api_.cuThreadExchangeStreamCaptureMode(&mode_); }

 private:
  const Driver& api_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

// While one lives, that context is this thread's current one.
class InContext {
 public:
  InContext(const Driver& api, Handle context);
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext();

  // False if the driver refused.
  explicit operator bool() const { return is_current_; }

 private:
  const Driver& api_;
  bool is_current_ = true;
  bool pushed_ = false;
};

// Whether work put on this stream now would really run, in the current context.
bool is_live(const Driver& api, CUstream stream);

}  // namespace cuaudit::probe
