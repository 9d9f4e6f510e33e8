// Under --deep, pads and fills new buffers, and has the driver refuse what it would refuse without the padding.
#pragma once

#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

class RedzoneHook final : public Hook {
 public:
  explicit RedzoneHook(Session& session) : Hook(session.options.deep), session_(session) {}

  void before(CallFrame& frame) override;
  void after(CallFrame& frame) override;
  void recorded(CallFrame& frame) override;

  // The driver is about to get a call, the frame's own or one inside it, whose parameters can still be changed.
  void amend(CallFrame& frame, const CallInfo& driver_call);

  // cuStreamAttachMemAsync takes only the length of a whole allocation, which now includes the padding.
  void amend_attachment(const CallInfo& driver_call);

 private:
  Session& session_;
  Bytes padding_ = 0;
  bool lacked_room_ = false;
  bool reaches_padding_ = false;
  probe::PoisonJob poison_{};                // of the buffer that the call has made
  std::shared_ptr<probe::Scratch> scratch_;  // set if there is one to poison
};

}  // namespace cuaudit::record
