// Queues a breadcrumb behind a launch, and reads them all when a call first returns a kernel's fault.
#pragma once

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
  std::atomic<unsigned>& in_progress(const Call& call) {
    return session_.launches_in_progress[call.thread % session_.launches_in_progress.size()].count;
  }

  Session& session_;
  bool launching_ = false;
};

}  // namespace cuaudit::record
