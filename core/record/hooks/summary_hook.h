// Queues the scans of a call's buffers around it.
#pragma once

#include <memory>
#include <optional>

#include "core/probe/summary/summary_check.h"
#include "core/record/call_frame.h"
#include "core/record/session.h"
#include "core/record/site_quota.h"

namespace cuaudit::record {

class SummaryHook final : public Hook {
 public:
  explicit SummaryHook(Session& session) : session_(session) {}

  void before(CallFrame& frame) override;
  void nested(CallFrame& frame, const decode::Request& inner) override;
  void recorded(CallFrame& frame) override;

 private:
  bool is_chosen(const Call& call, const Launch& launch);
  void start(Call& call);
  void count_skipped(CallFrame& frame);

  Session& session_;
  std::unique_ptr<probe::SummaryCheck> check_;
  std::shared_ptr<probe::Scratch> scratch_;
  const char *skipped_ = nullptr, *skipped_buffer_ = nullptr;  // as in the plan
  bool lacks_footprint_ = false;
  bool has_matched_ = false;
  SiteQuota launches_{2};  // without --deep
};

}  // namespace cuaudit::record
