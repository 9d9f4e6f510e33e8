// Takes the statistics of a blocking download whose type is known.
#pragma once

#include "core/record/call_frame.h"
#include "core/record/session.h"
#include "core/record/site_quota.h"

namespace cuaudit::record {

class StatisticsHook final : public Hook {
 public:
  explicit StatisticsHook(Session& session) : session_(session) {}

  void after(CallFrame& frame) override;

 private:
  Session& session_;
  SiteQuota downloads_{4};  // unless the report is to show statistics
};

}  // namespace cuaudit::record
