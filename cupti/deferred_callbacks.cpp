#include "cupti/deferred_callbacks.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

#include "core/record/isolation.h"

namespace cuaudit::cupti {
namespace {

constinit std::atomic<std::function<void()>*> enabler{nullptr};

}  // namespace

// Not a launch or a copy, which a runtime can refuse without calling the driver.
bool can_defer(std::string_view name) {
  constexpr std::array families{"cudaEventRecord",   "cudaStreamWaitEvent", "cudaStreamCreate",
                                "cudaStreamDestroy", "cudaGetLastError",    "cudaPeekAtLastError"};
  return std::ranges::any_of(families, [&](const char* family) { return name.starts_with(family); });
}

void defer_callbacks(std::function<void()> enable) { enabler = new std::function<void()>(std::move(enable)); }

void enable_deferred_callbacks() {
  if (enabler.load(std::memory_order_relaxed) == nullptr) return;
  if (const std::unique_ptr<std::function<void()>> enable{enabler.exchange(nullptr)}) record::run_isolated(*enable);
}

}  // namespace cuaudit::cupti
