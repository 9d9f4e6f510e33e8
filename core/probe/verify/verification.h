// The digests of one copy, from just before its call until the last of them is in.
#pragma once

#include <memory>

#include "core/model/event.h"
#include "core/probe/verify/kernel_digest.h"
#include "core/probe/verify/methods.h"
#include "core/probe/verify/pending_check.h"

namespace cuaudit::probe {

class Verification final : public PendingCheck {
 public:
  // A copy that gets no digests, for this reason.
  Verification(CopyId copy_id, Verdict skip_reason) : skip_reason_(skip_reason) { copy_.copy_id = copy_id; }

  // Before the call.
  Verification(const Copy& copy, const CopyContext& context, std::shared_ptr<Scratch> scratch);

  // After the call, and before the program goes on. A blocking copy waits a bounded time for its digests.
  void call_returned(bool succeeded);
  void give_up(Verdict why) { skip_reason_ = why; }
  // Null unless a routine upload has returned without the digest of its destination, which the caller must launch.
  std::shared_ptr<KernelDigest> take_late_digest() { return std::move(late_digest_); }

  [[nodiscard]] bool ready() const override;
  [[nodiscard]] unsigned operations() const override { return stream_.operations; }
  [[nodiscard]] bool reads_as_peer(std::optional<Address> buffer) const override {
    return (copy_.peer || source_methods_.allows(Method::in_owner) || destination_methods_.allows(Method::in_owner)) &&
           (!buffer || copy_.from.pointer.block.contains(*buffer) || copy_.to.pointer.block.contains(*buffer));
  }
  void finish(Complete complete) override;

 private:
  Task read(const Endpoint& end, const Methods& methods);
  void read_before();
  void read_after();
  [[nodiscard]] bool is_late() const;
  [[nodiscard]] bool is_abandoned() const;
  void fence(bool stream_idle);
  void await();
  void locate_mismatch();
  void take_sample(const Endpoint& end);

  Copy copy_;
  CopyContext context_;
  ProbeStream stream_;
  Methods source_methods_, destination_methods_;
  Task source_, before_, after_;
  std::shared_ptr<KernelDigest> late_digest_;
  std::optional<Verdict> skip_reason_;
  bool source_read_first_ = false;
  bool maybe_raced_ = false;  // the program may have changed an end before its digest was taken
  Completion result_;
};

}  // namespace cuaudit::probe
