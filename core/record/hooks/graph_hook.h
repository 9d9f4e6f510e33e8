// Reads graphs and their edits, and notices when a captured copy's heap block has been freed.
#pragma once

#include "core/probe/driver/kernels.h"
#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

class GraphHook final : public Hook {
 public:
  explicit GraphHook(Session& session) : session_(session) {}

  void before(CallFrame& frame) override;
  void after(CallFrame& frame) override;

 private:
  void watch_heap_ends(const Call& call, const Copy& copy);

  Session& session_;
  state::StreamId ending_capture_{};
};

}  // namespace cuaudit::record
