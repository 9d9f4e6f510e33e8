// Prepares each context for probes, drops what they hold of one that is reset, and takes the driver's reason for a
// failure.
#pragma once

#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

class ContextHook final : public Hook {
 public:
  explicit ContextHook(Session& session) : session_(session) {}

  void before(CallFrame& frame) override;
  void nested(CallFrame& frame, const decode::Request& inner) override;
  void after(CallFrame& frame) override;

 private:
  void prepare(CallFrame& frame);
  void note_managed_memory();

  Session& session_;
  Handle prepared_{};
};

}  // namespace cuaudit::record
