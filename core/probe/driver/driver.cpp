#include "core/probe/driver/driver.h"

#include <dlfcn.h>
#include <array>
#include <atomic>
#include "core/probe/driver/pointers.h"
#include "core/probe/probes.h"

namespace cuaudit::probe {
namespace {

constexpr const char* driver_name = "libcuda.so.1";

// Kept, since a fork while another thread is in the loader leaves the loader unusable in the child.
std::atomic<const std::string*> absence{nullptr};

}  // namespace

Lookup symbols_of(void* library) {
  return [library](const char* name) { return dlsym(library, name); };
}

const Driver* driver() {
  Probes& all = probes();
  if (all.chosen_driver) return *all.chosen_driver;
  if (const Driver* known = all.loaded_driver.load(std::memory_order_acquire)) return known;
  if (absence != nullptr) return nullptr;
  void* library = dlopen(driver_name, RTLD_LAZY | RTLD_NOLOAD);
  const Driver* found = library != nullptr ? new Driver{symbols_of(library)} : nullptr;
  dlerror();
  all.loaded_driver.store(found, std::memory_order_release);
  return found;
}

std::string why_no_driver() {
  if (absence == nullptr && dlopen(driver_name, RTLD_LAZY) == nullptr) absence = new std::string(dlerror());
  return absence != nullptr ? *absence : "";
}

Current current_context() {
  const Driver* api = driver();
  CUcontext context = nullptr;
  if (api == nullptr || api->cuCtxGetCurrent(&context) != CUDA_SUCCESS || context == nullptr) return {};
  CUdevice device = -1;
  return {handle_of(context), api->cuCtxGetDevice(&device) == CUDA_SUCCESS ? device : -1};
}

void find_context(Call& call) {
  if (call.context != Handle{}) return;
  const Current current = current_context();
  call.context = current.context;
  call.device = current.device;
}

void ContextReader::find(Call& call) {
  const Driver* api = call.context == Handle{} ? driver() : nullptr;
  if (api == nullptr) return;
  const std::uint64_t generation = memory_generation();
  CUcontext context = nullptr;
  const bool same = call.is_async() && generation == generation_ && api->cuCtxGetCurrent(&context) == CUDA_SUCCESS &&
                    handle_of(context) == latest_.context && latest_.device >= 0;
  if (!same) latest_ = current_context();
  generation_ = generation;
  call.context = latest_.context;
  call.device = latest_.device;
}

int device_attribute(CUdevice_attribute attribute, int device) {
  const Driver* api = driver();
  int value = 0;
  return api != nullptr && api->cuDeviceGetAttribute(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

int architecture_of(int device) {
  return device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) * 10 +
         device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

std::string device_name(int device) {
  const Driver* api = driver();
  std::array<char, 256> name{};
  if (api != nullptr) api->cuDeviceGetName(name.data(), name.size() - 1, device);
  return name.data();
}

bool has_primary_context(int device) {
  const Driver* api = driver();
  unsigned flags = 0;
  int active = 0;
  return api == nullptr || api->cuDevicePrimaryCtxGetState(device, &flags, &active) != CUDA_SUCCESS || active != 0;
}

InContext::InContext(const Driver& api, Handle context) : api_(api) {
  if (CUcontext now = nullptr; api.cuCtxGetCurrent(&now) != CUDA_SUCCESS || handle_of(now) != context)
    is_current_ = pushed_ = api.cuCtxPushCurrent(as_pointer<CUcontext>(context)) == CUDA_SUCCESS;
}

InContext::~InContext() {
  if (CUcontext popped = nullptr; pushed_) api_.cuCtxPopCurrent(&popped);
}

bool is_live(const Driver& api, CUstream stream) {
  CUstreamCaptureStatus capture{};
  if (api.cuStreamIsCapturing &&
      (api.cuStreamIsCapturing(stream, &capture) != CUDA_SUCCESS || capture != CU_STREAM_CAPTURE_STATUS_NONE)) {
    return false;
  }
  CUcontext context = nullptr;
  return api.cuCtxGetCurrent(&context) == CUDA_SUCCESS && context != nullptr;
}

}  // namespace cuaudit::probe
