// Gathers the evidence for allocations, frees and fills, and tells the probes' caches when memory changes.
#pragma once

#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

class MemoryHook final : public Hook {
 public:
  explicit MemoryHook(Session& session) : session_(session) {}

  void before(CallFrame& frame) override;
  void after(CallFrame& frame) override;

 private:
  void after_failure(CallFrame& frame);

  Session& session_;
};

}  // namespace cuaudit::record
