// The digests of routine uploads, which return before their destinations have been read.
//
// Such a digest runs in the program's stream, as SoleStream describes. The next upload would have to wait for it, so
// uploads that the program makes one after another share a launch, behind the last of them. Nothing can be launched at
// exit, so a digest is held back only where that line's previous upload was part of such a run, and not its last.
#pragma once

#include <unordered_set>

#include "core/probe/verify/kernel_digest.h"
#include "core/record/sole_stream.h"

namespace cuaudit::record {

class LateUploads {
 public:
  // The upload has been recorded.
  void add(const Call& upload, std::shared_ptr<probe::KernelDigest> digest, std::shared_ptr<probe::Scratch> scratch);

  // Before a call that queues work in its stream, and before one that only waits.
  void before_work(const Call& call);
  void before_wait();
  // Any other call could disturb the digests, and waits for them.
  void before_other_call();

 private:
  [[nodiscard]] bool may_continue_run(const Call& call) const;
  void end_run();
  void launch_held();

  SoleStream sole_stream_;
  platform::BriefLock lock_;  // held across the launch, so that no thread's call gets ahead of it
  std::atomic<bool> in_run_{false};
  StreamKey stream_;
  std::shared_ptr<probe::Scratch> scratch_;
  std::vector<SiteId> run_;  // its first uploads, as far as one more than a launch can take
  std::vector<std::shared_ptr<probe::KernelDigest>> held_;
  std::vector<Range> held_destinations_;
  std::unordered_set<SiteId> followed_;  // by another upload
};

}  // namespace cuaudit::record
