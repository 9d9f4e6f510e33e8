// The two ends of the watch for early reads.
#pragma once

#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

// Ends it at any call that could wait for the work or use its memory. It must come before the hooks that read memory.
class EarlyReadEndHook final : public Hook {
 public:
  explicit EarlyReadEndHook(Session& session) : Hook(session.options.deep), session_(session) {}

  void before(CallFrame& frame) override;
  void after(CallFrame& frame) override;

 private:
  bool only_queues(const Call& call);

  Session& session_;
};

// Starts it for the outputs of a launch or a download. Its mark must be ahead of the copy's probes in the stream.
class EarlyReadStartHook final : public Hook {
 public:
  explicit EarlyReadStartHook(Session& session) : Hook(session.options.deep), session_(session) {}

  void after(CallFrame& frame) override;
  void recorded(CallFrame& frame) override;

 private:
  Session& session_;
  std::vector<EarlyReads::Output> outputs_;
};

}  // namespace cuaudit::record
