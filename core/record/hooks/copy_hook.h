// Starts the verification of each copy, and collects the digests of earlier ones.
#pragma once

#include <optional>

#include "core/record/call_frame.h"
#include "core/record/hooks/copy_evidence.h"

namespace cuaudit::record {

class CopyHook final : public Hook {
 public:
  explicit CopyHook(Session& session) : session_(session) {}

  void before(CallFrame& frame) override {
    if (!is_any<Copy, CopyBatch, GraphLaunch>(frame.call().operation)) return;
    CopyEvidence& evidence = evidence_.emplace(session_, frame.request);
    evidence.before_call(frame.info.runtime);
    frame.captured = evidence.is_captured();
  }

  void nested(CallFrame& /*frame*/, const decode::Request& inner) override {
    const auto* copy = std::get_if<Copy>(&inner.call.operation);
    if (evidence_ && copy != nullptr) evidence_->driver_copies(*copy);
  }

  void after(CallFrame& /*frame*/) override {
    if (evidence_) evidence_->after_call();
  }

  void recorded(CallFrame& frame) override {
    const bool only_queues = is_any<Launch, Fill>(frame.call().operation) || (evidence_ && frame.call().is_async());
    if (evidence_) session_.pending.add(evidence_->verifications());
    evidence_.reset();
    if (only_queues) return session_.pending.collect_oldest();
    session_.pending.collect_all();
  }

 private:
  Session& session_;
  std::optional<CopyEvidence> evidence_;
};

}  // namespace cuaudit::record
