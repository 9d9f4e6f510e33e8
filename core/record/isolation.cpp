#include "core/record/isolation.h"

#include <atomic>
#include <string>

#include "core/platform/startup.h"

namespace cuaudit::record {

constinit thread_local bool in_own_code = false;

namespace {

constinit std::atomic<bool> disabled{false};
constinit std::atomic<journal::Writer*> journal_to_cut{nullptr};

}  // namespace

void disable(const char* why) noexcept {
  if (disabled.exchange(true)) return;
  if (journal::Writer* writer = journal_to_cut) writer->mark_cut();
  try {
    platform::warn(std::string("this process is no longer audited: ") + why);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the journal says that it is cut
  }
}

bool is_disabled() noexcept { return disabled.load(std::memory_order_relaxed); }

void set_journal_to_cut(journal::Writer* writer) noexcept {
  journal_to_cut = writer;
  disabled = false;
}

}  // namespace cuaudit::record
