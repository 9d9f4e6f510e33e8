#include "cli/machine_facts.h"

#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <numeric>
#include <stdexcept>

#include "core/model/format.h"
#include "core/model/status.h"
#include "core/platform/startup.h"
#include "core/platform/tool_search.h"

namespace cuaudit::cli {
namespace {

// Never unloaded: the driver leaves threads and exit handlers behind.
class Driver {
 public:
  Driver() : library_(dlopen("libcuda.so.1", RTLD_NOW)) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
  }

  // Throws std::runtime_error unless the call succeeds.
  template <class Function, class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    auto* function = reinterpret_cast<Function*>(dlsym(library_, name));
    if (function == nullptr) throw std::runtime_error(formatted("the driver lacks {}", name));
    if (const CUresult status = function(arguments...); status != CUDA_SUCCESS) {
      throw std::runtime_error(formatted("{} failed with {}", name, status_name(static_cast<Status>(status))));
    }
  }

  [[nodiscard]] bool has(const char* name) const { return dlsym(library_, name) != nullptr; }

 private:
  void* library_;
};

// Releasing the context frees the buffer too.
void make_round_trip(const Driver& driver, CUdevice device) {
  std::vector<std::uint32_t> sent(std::size_t{1} << 18U);
  std::iota(sent.begin(), sent.end(), 1);
  std::vector<std::uint32_t> received(sent.size());
  const std::size_t size = sent.size() * sizeof sent.front();
  CUcontext context = nullptr;
  CUdeviceptr buffer = 0;
  driver.call<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain", &context, device);
  driver.call<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent", context);
  driver.call<decltype(cuMemAlloc_v2)>("cuMemAlloc_v2", &buffer, size);
  driver.call<decltype(cuMemcpyHtoD_v2)>("cuMemcpyHtoD_v2", buffer, sent.data(), size);
  driver.call<decltype(cuMemcpyDtoH_v2)>("cuMemcpyDtoH_v2", received.data(), buffer, size);
  const char* release = "cuDevicePrimaryCtxRelease_v2";
  driver.call<decltype(cuDevicePrimaryCtxRelease_v2)>(driver.has(release) ? release : "cuDevicePrimaryCtxRelease",
                                                      device);
  if (received != sent) throw std::runtime_error("the bytes that came back differ from those sent");
}

Gpu examine_gpu(const Driver& driver, int ordinal) {
  CUdevice device = 0;
  driver.call<decltype(cuDeviceGet)>("cuDeviceGet", &device, ordinal);
  std::array<char, 256> name{};
  driver.call<decltype(cuDeviceGetName)>("cuDeviceGetName", name.data(), int{name.size() - 1}, device);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    driver.call<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute", &value, which, device);
    return value;
  };
  Gpu gpu{name.data(), attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                           attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)};
  gpu.registers_host_memory = attribute(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED) != 0;
  try {
    make_round_trip(driver, device);
  } catch (const std::runtime_error& error) {
    gpu.round_trip_fault = error.what();
  }
  return gpu;
}

std::string first_with(const char* entry_point, const std::vector<std::string>& libraries) {
  for (const std::string& name : libraries) {
    void* library = dlopen(name.c_str(), RTLD_LAZY);
    void* entry = library != nullptr ? dlsym(library, entry_point) : nullptr;
    if (Dl_info found{}; entry != nullptr && dladdr(entry, &found) != 0) return found.dli_fname;
  }
  return {};
}

}  // namespace

DriverFacts examine_driver() {
  DriverFacts facts;
  try {
    const Driver driver;
    int version = 0;
    driver.call<decltype(cuDriverGetVersion)>("cuDriverGetVersion", &version);
    facts.version = formatted("{}.{}", version / 1000, version % 1000 / 10);
    facts.major_version = version / 1000;
    for (const DriverFeature& feature : driver_features) {
      if (!driver.has(feature.entry_point)) facts.missing.push_back(&feature);
    }
    driver.call<decltype(cuInit)>("cuInit", 0U);
    int count = 0;
    driver.call<decltype(cuDeviceGetCount)>("cuDeviceGetCount", &count);
    if (count == 0) facts.fault = "the driver lists no device";
    for (int ordinal = 0; ordinal < count; ordinal++) facts.gpus.push_back(examine_gpu(driver, ordinal));
  } catch (const std::runtime_error& error) {
    facts.fault = error.what();
  }
  return facts;
}

std::string find_cupti(const std::string& option) {
  return first_with("cuptiSubscribe",
                    platform::cupti_candidates(option, platform::program_file().parent_path().parent_path()));
}

std::string find_sanitizer_api(const std::string& option) {
  return first_with("sanitizerSubscribe",
                    platform::sanitizer_candidates(option, platform::program_file().parent_path().parent_path()));
}

}  // namespace cuaudit::cli
