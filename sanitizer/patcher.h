// Patches modules through the Sanitizer API.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "core/probe/trace/patcher.h"
#include "sanitizer/library.h"

namespace cuaudit::sanitizer {

class Patcher final : public probe::Patcher {
 public:
  explicit Patcher(const Library& library) : library_(library) {}

  bool patch(Handle context, Handle module) override;
  // `launch.details` is a Sanitizer_LaunchData.
  bool attach(const probe::StartingLaunch& launch, Address control) override;
  void unpatch(Handle module) override { library_.sanitizerUnpatchModule(as_pointer<CUmodule>(module)); }
  std::optional<Address> address_of(Handle module, const std::string& symbol) override;
  [[nodiscard]] bool is_called() const override { return is_called_.load(std::memory_order_relaxed); }

  void note_callback() {
    if (!is_called()) is_called_ = true;
  }
  void forget(Handle context);

 private:
  bool load_patches(Handle context);

  const Library& library_;
  std::atomic<bool> is_called_{false};
  std::mutex lock_;
  std::set<Handle> with_patches_;  // contexts
};

}  // namespace cuaudit::sanitizer
