// Queues or drops the deferred probes that a call makes due, and keeps their buffers from being freed under them.
#pragma once

#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

// The place behind a call that has just been recorded.
DeferredProbe::Place place_behind(Session& session, CallFrame& frame, std::shared_ptr<probe::Scratch> scratch);

class DeferredHook final : public Hook {
 public:
  explicit DeferredHook(Session& session) : session_(session) {}

  void before(CallFrame& frame) override;
  void recorded(CallFrame& frame) override;

 private:
  Session& session_;
  std::optional<Address> freeing_;
};

}  // namespace cuaudit::record
