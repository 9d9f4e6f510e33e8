// A digest that the kernel takes. One launch can take several.
#pragma once

#include <atomic>

#include "core/probe/verify/slot_task.h"

namespace cuaudit::probe {

class KernelDigest final : public SlotTask {
 public:
  // It is not launched yet. Null if a resource is lacking.
  static std::shared_ptr<KernelDigest> make(const Endpoint& end, const Shape& shape, std::shared_ptr<Scratch> scratch);
  using SlotTask::SlotTask;

  // Takes up to `job_limit` of the stream's context. If the driver refuses, they are abandoned and this gives false.
  static bool launch(std::span<const std::shared_ptr<KernelDigest>> digests, ProbeStream& stream);

  [[nodiscard]] bool ready() const override { return is_marked() || abandoned(); }
  [[nodiscard]] bool abandoned() const override { return refused_ || (gate_ != nullptr && gate_->is_abandoned()); }
  Parts parts() override { return slot().parts; }

 private:
  DeviceJob job_{};
  std::shared_ptr<Gate> gate_;
  std::atomic<bool> refused_{false};
};

}  // namespace cuaudit::probe
