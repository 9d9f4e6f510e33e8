// --inject: makes the runtime's chosen calls fail or lose data.
#pragma once

#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

class InjectionHook final : public Hook {
 public:
  explicit InjectionHook(Session& session) : Hook(!session.options.inject.empty()), session_(session) {}

  // Only a wrapper can leave a call unmade.
  [[nodiscard]] bool may_choose(const CallInfo& call_info) const { return is_used && call_info.runtime != nullptr; }

  void before(CallFrame& frame) override;
  void after(CallFrame& frame) override;

  // The runtime has no way to set its last error, so an injected one is kept here.
  int with_injected_error(Api api, int status);

 private:
  Session& session_;
  bool flips_ = false;
  int last_error_ = 0;
};

}  // namespace cuaudit::record
