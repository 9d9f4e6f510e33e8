#include "cupti/deferred_callbacks.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

#include "core/record/isolation.h"

namespace cuaudit::cupti {
namespace {

struct Enabler {
  std::function<void()> enable;
  pid_t pid = getpid();  // a forked child must not call CUPTI
};

constinit std::atomic<Enabler*> enabler{nullptr};
constinit std::atomic<bool> wanted{false};  // by a sign that found no enabler

}  // namespace

// Not a copy, which a runtime can refuse without calling the driver. It can refuse a launch too, but launches are too
// many to pay for that until there is a sign.
bool can_defer(std::string_view name) {
  constexpr std::array families{"cudaLaunchKernel",  "cudaEventRecord",  "cudaStreamWaitEvent", "cudaStreamCreate",
                                "cudaStreamDestroy", "cudaGetLastError", "cudaPeekAtLastError"};
  return std::ranges::any_of(families, [&](const char* family) { return name.starts_with(family); });
}

// Every runtime opens the driver in its first call. A handle of a runtime, and a library that binds to its own
// dependencies first, lead straight to the runtime's functions.
bool lets_calls_past_wrappers(std::string_view file, int flags) {
  return file.find("libcuda") != std::string_view::npos || (flags & RTLD_DEEPBIND) != 0;
}

void defer_callbacks(std::function<void()> enable) {
  enabler = new Enabler{std::move(enable)};
  if (wanted) enable_deferred_callbacks();
}

void enable_deferred_callbacks() {
  if (!wanted.load(std::memory_order_relaxed)) wanted = true;
  if (enabler == nullptr) return;
  const std::unique_ptr<Enabler> taken{enabler.exchange(nullptr)};
  wanted = false;
  if (taken != nullptr && taken->pid == getpid()) record::run_isolated(taken->enable);
}

}  // namespace cuaudit::cupti
