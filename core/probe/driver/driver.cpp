#include "core/probe/driver/driver.h"

#include <array>
#include <atomic>

namespace cuaudit::probe {
namespace {

constexpr const char* driver_name = "libcuda.so.1";

std::atomic<const Driver*> loaded{nullptr};
std::atomic<bool> forbidden{false};
// Kept, since a fork while another thread is in the loader leaves the loader unusable in the child.
std::atomic<const std::string*> absence{nullptr};

}  // namespace

const Driver* driver() {
  if (forbidden.load(std::memory_order_relaxed)) return nullptr;
  if (const Driver* known = loaded.load(std::memory_order_acquire)) return known;
  if (absence != nullptr) return nullptr;
  void* library = dlopen(driver_name, RTLD_LAZY | RTLD_NOLOAD);
  const Driver* found = library != nullptr ? new Driver{library} : nullptr;
  dlerror();
  loaded.store(found, std::memory_order_release);
  return found;
}

void forbid_driver() { forbidden = true; }

std::string why_no_driver() {
  if (absence == nullptr && dlopen(driver_name, RTLD_LAZY) == nullptr) absence = new std::string(dlerror());
  return absence != nullptr ? *absence : "";
}

Current current_context() {
  const Driver* api = driver();
  CUcontext context = nullptr;
  if (api == nullptr || api->cuCtxGetCurrent(&context) != CUDA_SUCCESS || context == nullptr) return {};
  static thread_local Current last;
  if (last.context != handle_of(context) || last.device < 0) {
    last = {handle_of(context), -1};
    if (CUdevice device = -1; api->cuCtxGetDevice(&device) == CUDA_SUCCESS) last.device = device;
  }
  return last;
}

void find_context(Call& call) {
  if (call.context != Handle{}) return;
  const Current current = current_context();
  call.context = current.context;
  call.device = current.device;
}

int device_attribute(CUdevice_attribute attribute, int device) {
  const Driver* api = driver();
  int value = 0;
  return api != nullptr && api->cuDeviceGetAttribute(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

std::string device_name(int device) {
  const Driver* api = driver();
  std::array<char, 256> name{};
  if (api != nullptr) api->cuDeviceGetName(name.data(), name.size() - 1, device);
  return name.data();
}

bool is_live(const Driver& api, CUstream stream) {
  CUstreamCaptureStatus capture{};
  if (api.cuStreamIsCapturing(stream, &capture) != CUDA_SUCCESS || capture != CU_STREAM_CAPTURE_STATUS_NONE)
    return false;
  return current_context().context != Handle{};
}

}  // namespace cuaudit::probe
