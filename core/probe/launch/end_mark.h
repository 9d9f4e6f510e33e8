// A word that a stream writes when the work queued so far has ended. Reading it needs no driver call.
#pragma once

#include <functional>
#include <memory>

#include "core/probe/verify/gates.h"
#include "core/probe/verify/pending_check.h"

namespace cuaudit::probe {

class EndMark final : public PendingCheck {
 public:
  // Null if it could not be queued.
  static std::unique_ptr<EndMark> queue(const Driver& api, const std::shared_ptr<Scratch>& scratch, CUstream stream) {
    auto gate = Gate::make(api, scratch);
    return gate != nullptr && gate->queue_done(api, stream) ? std::make_unique<EndMark>(std::move(gate)) : nullptr;
  }

  explicit EndMark(std::shared_ptr<Gate> gate) : gate_(std::move(gate)) {}

  // As `ready`, and it outlives this object.
  [[nodiscard]] std::function<bool()> test() const {
    return [gate = gate_] { return gate->is_done(); };
  }

  [[nodiscard]] bool ready() const override { return gate_->is_done(); }
  [[nodiscard]] unsigned operations() const override { return 1; }
  void finish(Complete /*complete*/) override {}

 private:
  std::shared_ptr<Gate> gate_;
};

}  // namespace cuaudit::probe
