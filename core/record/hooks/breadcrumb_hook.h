// Queues a launch's breadcrumb in front of its stream's next work, and reads them all when a call first returns a
// kernel's fault.
#pragma once

#include "core/model/direct_mapped.h"
#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

class BreadcrumbHook final : public Hook {
 public:
  explicit BreadcrumbHook(Session& session) : session_(session) {}

  void before(CallFrame& frame) override;
  void after(CallFrame& frame) override;
  void recorded(CallFrame& frame) override;

 private:
  Tick& unmarked_launch(const Call& call) { return unmarked_[raw(call.stream) + 3 * raw(call.context)]; }

  std::atomic<unsigned>& in_progress(const Call& call) {
    return session_.launches_in_progress[call.thread % session_.launches_in_progress.size()].count;
  }

  Session& session_;
  bool launching_ = false, waiting_ = false;
  DirectMapped<Tick, 64> unmarked_;  // by stream: this thread's latest launch, while it has no breadcrumb
};

}  // namespace cuaudit::record
