// Takes the figures of a blocking download whose type is known.
#pragma once

#include "core/record/call_frame.h"
#include "core/record/session.h"
#include "core/record/site_quota.h"

namespace cuaudit::record {

class FiguresHook final : public Hook {
 public:
  explicit FiguresHook(Session& session) : session_(session) {}

  void after(CallFrame& frame) override;

 private:
  Session& session_;
  SiteQuota downloads_{4};  // unless the report is to show figures
};

}  // namespace cuaudit::record
