// The copies that have been queued, but whose kernel has not. It is launched before any call that could change them.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "core/probe/verify/copy_table.h"
#include "core/record/pending_verifications.h"

namespace cuaudit::record {

// One for the process, since any thread's call may be the one.
class OpenTable {
 public:
  explicit OpenTable(PendingVerifications& pending) : pending_(pending) {}

  // The copies have been queued in that stream and recorded.
  void add(StreamKey stream, std::span<const probe::TableCopy> copies, const std::shared_ptr<probe::Scratch>& scratch,
           bool may_wait_for_host);

  void flush() {
    if (is_open_.load(std::memory_order_acquire)) flush_unless({}, {});
  }

  // Leaves the table open if it is that stream's and reads nothing in `written`. Returns false if it had to be
  // launched.
  bool flush_unless(StreamKey stream, Range written);

 private:
  void launch();

  PendingVerifications& pending_;
  platform::BriefLock lock_;  // held across the launch, so that no thread's call gets ahead of it
  std::atomic<bool> is_open_{false};
  StreamKey stream_;
  std::unique_ptr<probe::CopyTable> table_;
};

}  // namespace cuaudit::record
