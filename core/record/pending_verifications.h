// The copies whose digests are still to come.
#pragma once

#include <atomic>
#include <functional>
#include <list>

#include "core/platform/brief_lock.h"
#include "core/probe/verify/verification.h"

namespace cuaudit::record {

using Verifications = std::list<probe::Verification>;

class PendingVerifications {
 public:
  explicit PendingVerifications(std::function<void(const Completion&)> complete) : complete_(std::move(complete)) {}

  void add(Verifications& more);

  // Completes copies up to the first that is not ready. It never waits for another thread that is doing the same.
  void collect_oldest();

  // Completes all that are ready. On return no other thread is still reading the memory of a ready one.
  void collect_all();

  // These give up the copies that are not ready.
  void abandon(const Reset& reset);
  void abandon_all();

  [[nodiscard]] bool empty() const { return count_.load(std::memory_order_acquire) == 0; }

 private:
  enum class Choice : std::uint8_t { take, leave, stop };

  template <class Choose>
  void complete_chosen(const Choose& choose);

  std::function<void(const Completion&)> complete_;
  platform::BriefLock completing_;  // held while hashing; taken before `lock_`
  platform::BriefLock lock_;        // of the list alone
  Verifications list_;
  std::atomic<std::size_t> count_{0};  // includes those that are being completed
};

}  // namespace cuaudit::record
