// Starts the verification of each copy, and collects the digests of earlier ones.
#pragma once

#include <optional>
#include <unordered_set>

#include "core/record/call_frame.h"
#include "core/record/hooks/copy_evidence.h"
#include "core/record/site_quota.h"

namespace cuaudit::record {

class CopyHook final : public Hook {
 public:
  explicit CopyHook(Session& session) : session_(session) {}

  void before(CallFrame& frame) override;
  void nested(CallFrame& frame, const decode::Request& inner) override;
  void after(CallFrame& frame) override;
  void recorded(CallFrame& frame) override;

 private:
  // Whether the call goes on with a run of small asynchronous copies in one stream. Otherwise it ends any such run.
  bool continues_burst(CallFrame& frame);

  Session& session_;
  std::optional<CopyEvidence> evidence_;
  StreamKey burst_stream_;
  Range burst_destination_;  // of its latest copy
  unsigned burst_length_ = 0;
  SiteQuota first_copies_{8}, early_copies_{24};
  std::unordered_set<SiteId> sites_of_pointer_uploads_;
};

}  // namespace cuaudit::record
