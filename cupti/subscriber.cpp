#include "cupti/subscriber.h"

#include <cupti_activity.h>
#include <dlfcn.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "core/platform/startup.h"
#include "core/platform/tool_search.h"
#include "core/process/process.h"
#include "cupti/callbacks.h"
#include "cupti/deferred_callbacks.h"

namespace cuaudit::cupti {
namespace {

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

// CUPTI says through this domain that it has shut itself down. CUDA 12.0's header lacks the name.
constexpr auto state_domain = static_cast<CUpti_CallbackDomain>(6);
constexpr CUpti_CallbackId fatal_error = 1;

// CUPTI otherwise takes 12 MiB of each context for activity records. It still gets them for a program that asks for
// any.
void forgo_activity_buffers(void* library) {
  const auto set = reinterpret_cast<decltype(&cuptiActivitySetAttribute)>(dlsym(library, "cuptiActivitySetAttribute"));
  std::size_t count = 0;
  std::size_t size = sizeof count;
  if (set != nullptr) set(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE, &size, &count);
}

// Returns why it could not, or nothing.
std::string subscribe(void* library) {
  const auto start = reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(library, "cuptiSubscribe"));
  const auto enable = reinterpret_cast<decltype(&cuptiEnableCallback)>(dlsym(library, "cuptiEnableCallback"));
  const auto name_of = reinterpret_cast<decltype(&cuptiGetCallbackName)>(dlsym(library, "cuptiGetCallbackName"));
  if (start == nullptr || enable == nullptr || name_of == nullptr) return "the library that was found is not CUPTI";
  CUpti_SubscriberHandle subscriber = nullptr;
  const CUptiResult result = start(&subscriber, on_callback, nullptr);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) return "a profiler holds CUPTI";
  if (result != CUPTI_SUCCESS) return "CUPTI does not work with this driver (error " + std::to_string(result) + ")";
  forgo_activity_buffers(library);
  const bool started_in_wrapper = process::is_recording();
  std::vector<CUpti_CallbackId> deferred;
  for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    const char* name = nullptr;
    for (CUpti_CallbackId id = 1; id < id_limit; id++) {
      if (name_of(domain, id, &name) != CUPTI_SUCCESS || name == nullptr || !adopt(domain, id, name)) continue;
      if (started_in_wrapper && can_defer(name)) {
        deferred.push_back(id);
      } else {
        enable(1, subscriber, domain, id);
      }
    }
  }
  if (process::needs_modules()) enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
  enable(1, subscriber, state_domain, fatal_error);
  defer_callbacks([=] {
    for (const CUpti_CallbackId id : deferred) enable(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
  });
  return {};
}

std::string subscribe_to_first(const std::string& option) {
  const auto prefix = std::filesystem::weakly_canonical(platform::startup().library).parent_path().parent_path();
  std::string problem = "CUPTI was not found (name it with --cupti)";
  for (const std::string& candidate : platform::cupti_candidates(option, prefix)) {
    void* library = dlopen(candidate.c_str(), RTLD_LAZY);
    if (library == nullptr) {
      const std::string error = dlerror();
      if (!option.empty()) problem = error;
      continue;
    }
    problem = subscribe(library);
    if (problem.empty() || problem.starts_with("a profiler")) break;
  }
  return problem;
}

}  // namespace

void request_attachment() {
  const platform::Startup& startup = platform::startup();
  const std::string_view asked = startup.variable(injection_variable);
  if (startup.variable("CUAUDIT_CUPTI") == "off") {
    process::cupti_absence = "CUPTI is turned off";
  } else if (asked.empty()) {
    setenv(injection_variable, startup.library.c_str(), 1);
  } else if (std::filesystem::path(asked).filename() != startup.library.filename()) {
    process::cupti_absence = "another tool is injected into CUDA";
  }
}

void attach(bool (*subscribe_to_trace)(const std::string& option)) noexcept {
  record::Session* session = process::session();
  if (session == nullptr) return;
  record::run_isolated([&] {
    session->note_launch_blocking();
    if (session->conditions().sees_driver || session->options.cupti == "off") return;
    if (session->conditions().deep && subscribe_to_trace(session->options.sanitizer))
      return session->note_driver_calls_seen(true, true);
    const std::string problem = subscribe_to_first(session->options.cupti);
    if (problem.empty()) {
      session->note_driver_calls_seen(true);
    } else {
      session->note_cupti_unavailable(problem);
    }
  });
}

}  // namespace cuaudit::cupti
