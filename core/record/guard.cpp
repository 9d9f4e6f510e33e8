#include "core/record/guard.h"

#include <atomic>
#include <string>

#include "core/platform/startup.h"

namespace cuaudit::record {

constinit thread_local bool in_own_code = false;

namespace {

constinit std::atomic<bool> disabled{false};
constinit std::atomic<journal::Writer*> guarded_journal{nullptr};

}  // namespace

void disable(const char* why) noexcept {
  if (disabled.exchange(true)) return;
  if (journal::Writer* writer = guarded_journal) writer->mark_cut();
  try {
    platform::warn(std::string("this process is no longer audited: ") + why);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the journal says that it is cut
  }
}

bool is_disabled() noexcept { return disabled.load(std::memory_order_relaxed); }

void guard_journal(journal::Writer* writer) noexcept {
  guarded_journal = writer;
  disabled = false;
}

}  // namespace cuaudit::record
