#include "sanitizer/subscriber.h"

#include <cstring>
#include "core/platform/startup.h"
#include "core/platform/tool_search.h"
#include "core/probe/probes.h"
#include "core/process/process.h"
#include "cupti/callbacks.h"
#include "cupti/deferred_callbacks.h"
#include "sanitizer/patcher.h"

namespace cuaudit::sanitizer {
namespace {

#define CUAUDIT_CALL(api, name) \
  { SANITIZER_CB_DOMAIN_##api, SANITIZER_CBID_##api##_##name, #name }
constexpr auto common_calls = std::to_array<std::tuple<Sanitizer_CallbackDomain, Sanitizer_CallbackId, const char*>>({
    CUAUDIT_CALL(RUNTIME_API, cudaGetDevice),
    CUAUDIT_CALL(DRIVER_API, cuCtxGetCurrent),
    CUAUDIT_CALL(DRIVER_API, cuCtxGetDevice),
    CUAUDIT_CALL(DRIVER_API, cuPointerGetAttributes),
    CUAUDIT_CALL(DRIVER_API, cuStreamIsCapturing),
});
#undef CUAUDIT_CALL

// Never destroyed.
class Subscriber {
 public:
  explicit Subscriber(void* opened) : library_(opened) {}

  bool subscribe() {
    if (!library_.is_whole || library_.sanitizerSubscribe(&handle_, on_callback, this) != SANITIZER_SUCCESS)
      return false;
    library_.sanitizerEnableDomain(1, handle_, SANITIZER_CB_DOMAIN_DRIVER_API);
    library_.sanitizerEnableDomain(1, handle_, SANITIZER_CB_DOMAIN_RUNTIME_API);
    // Most ids are known only by the name in their first callback. The commonest need not cost a callback each time.
    for (const auto& [domain, id, name] : common_calls) {
      if (!wants(domain, id, name)) library_.sanitizerEnableCallback(0, handle_, domain, id);
    }
    library_.sanitizerEnableCallback(1, handle_, SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN);
    for (const auto id : {SANITIZER_CBID_RESOURCE_MODULE_LOADED, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                          SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_FINISHED})
      library_.sanitizerEnableCallback(1, handle_, SANITIZER_CB_DOMAIN_RESOURCE, id);
    if (process::is_recording()) defer_last_error();
    probe::probes().patcher = &patcher_;
    return true;
  }

 private:
  enum class Interest : std::uint8_t { unknown, wanted, unwanted };

  // It follows most launches.
  void defer_last_error() {
    const auto enable = [this](std::uint32_t on) {
      library_.sanitizerEnableCallback(on, handle_, SANITIZER_CB_DOMAIN_RUNTIME_API,
                                       SANITIZER_CBID_RUNTIME_API_cudaGetLastError);
    };
    enable(0);
    cupti::defer_callbacks([enable] { enable(1); });
  }

  static void SANITIZERAPI on_callback(void* self, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                                       const void* data) noexcept {
    auto& subscriber = *static_cast<Subscriber*>(self);
    if (domain == SANITIZER_CB_DOMAIN_RESOURCE)
      return record::run_isolated([&] { subscriber.note_resource(id, data); });
    record::Recorder* recorder = process::recorder();
    if (recorder == nullptr) return;
    if (domain == SANITIZER_CB_DOMAIN_LAUNCH && id == SANITIZER_CBID_LAUNCH_BEGIN) {
      const auto& launch = *static_cast<const Sanitizer_LaunchData*>(data);
      return recorder->launch_starts({handle_of(launch.module), data});
    }
    if (domain != SANITIZER_CB_DOMAIN_DRIVER_API && domain != SANITIZER_CB_DOMAIN_RUNTIME_API) return;
    subscriber.patcher_.note_callback();
    const auto& call = *static_cast<const Sanitizer_CallbackData*>(data);
    if (!subscriber.wants(domain, id, call.functionName)) return;
    // For cuLaunchKernelEx and its like, the name is not that of the kernel.
    const bool has_symbol = std::strstr(call.functionName, "KernelEx") == nullptr;
    const CUpti_CallbackData same{
        .callbackSite = call.callbackSite == SANITIZER_API_ENTER ? CUPTI_API_ENTER : CUPTI_API_EXIT,
        .functionParams = call.functionParams,
        .functionReturnValue = const_cast<void*>(call.functionReturnValue),
        .symbolName = has_symbol ? call.symbolName : nullptr,
        .context = call.context};
    cupti::dispatch(*recorder, as_cupti(domain), id, same, CUAUDIT_RETURN_SLOT());
  }

  static CUpti_CallbackDomain as_cupti(Sanitizer_CallbackDomain domain) {
    return domain == SANITIZER_CB_DOMAIN_DRIVER_API ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
  }

  // The API gives an id's name only in its callbacks, and a runtime function's without the version that CUPTI adds.
  bool wants(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const char* name) {
    constexpr Sanitizer_CallbackId first_old_batch = 482;
    constexpr Sanitizer_CallbackId last_old_batch = 485;
    if (id >= cupti::id_limit || name == nullptr) return false;
    const bool is_runtime = domain == SANITIZER_CB_DOMAIN_RUNTIME_API;
    std::atomic<Interest>& interest = interests_.at(is_runtime ? 1 : 0).at(id);
    if (interest == Interest::unknown) {
      record::run_isolated([&] {
        const std::lock_guard guard(adopting_);
        if (interest != Interest::unknown) return;
        const char* version = !is_runtime ? "" : id >= first_old_batch && id <= last_old_batch ? "_v12080" : "_v0";
        interest =
            cupti::adopt(as_cupti(domain), id, std::string(name) + version) ? Interest::wanted : Interest::unwanted;
      });
    }
    return interest == Interest::wanted;
  }

  // Ids that were never turned on come too.
  void note_resource(Sanitizer_CallbackId id, const void* data) {
    if (id == SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_FINISHED)
      return patcher_.forget(handle_of(static_cast<const Sanitizer_ResourceContextData*>(data)->context));
    const auto& module = *static_cast<const Sanitizer_ResourceModuleData*>(data);
    if (id == SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
      return probe::probes().modules.remove(handle_of(module.module));
    if (id != SANITIZER_CBID_RESOURCE_MODULE_LOADED || module.pCubin == nullptr) return;
    const std::span cubin(reinterpret_cast<const std::uint8_t*>(module.pCubin), module.cubinSize);
    probe::probes().modules.add(handle_of(module.module), cubin);
    if (process::needs_modules()) process::note_module(cubin);
  }

  Library library_;
  Patcher patcher_{library_};
  Sanitizer_SubscriberHandle handle_ = nullptr;
  std::mutex adopting_;
  std::array<std::array<std::atomic<Interest>, cupti::id_limit>, 2> interests_{};
};

}  // namespace

bool subscribe(const std::string& option) {
  const auto prefix = std::filesystem::weakly_canonical(platform::startup().library).parent_path().parent_path();
  return std::ranges::any_of(platform::sanitizer_candidates(option, prefix), [](const std::string& candidate) {
    void* opened = dlopen(candidate.c_str(), RTLD_LAZY);
    if (opened == nullptr) return false;
    auto subscriber = std::make_unique<Subscriber>(opened);
    return subscriber->subscribe() && subscriber.release() != nullptr;
  });
}

}  // namespace cuaudit::sanitizer
