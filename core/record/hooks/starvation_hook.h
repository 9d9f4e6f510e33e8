// Lets the probe kernels in other streams run before a launch that could take every multiprocessor and then wait for
// one of those streams.
#pragma once

#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

class StarvationHook final : public Hook {
 public:
  explicit StarvationHook(Session& session) : session_(session) {}

  void before(CallFrame& frame) override;
  void nested(CallFrame& frame, const decode::Request& inner) override;

 private:
  [[nodiscard]] bool may_fill_gpu(CallFrame& frame);
  void wait_for_digests(const Call& call);
  void wait_if_kernel_polls(CallFrame& frame);

  Session& session_;
  int device_ = -1;
  std::uint64_t multiprocessors_ = 0;  // of that device
};

}  // namespace cuaudit::record
