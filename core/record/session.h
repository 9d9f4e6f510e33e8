// The audit of one process: its journal, its auditor and the copies whose digests are still to come.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "core/journal/event_log.h"
#include "core/journal/writer.h"
#include "core/model/options.h"
#include "core/probe/verify/verification.h"
#include "core/record/sites.h"
#include "core/rules/engine/auditor.h"

namespace cuaudit::record {

using Verifications = std::list<probe::Verification>;

// No lock is held across a call of the program's or of the driver. `pending_lock_` is taken before `lock_`.
class Session {
 public:
  // Throws if the journal cannot be made.
  Session(Options chosen, const std::filesystem::path& folder, bool forked,
          const std::string& name = journal::unique_name());

  // Takes an Event or any one kind of it, which spares the common kinds a copy.
  template <class Kind>
  void feed(const Kind& event) {
    const std::lock_guard guard(lock_);
    if (log_ && !log_->write(event)) writer.mark_cut();
    auditor_.feed(event);
    calls_.store(auditor_.state().now, std::memory_order_release);
  }
  // Passes `ask` the auditor, under the lock.
  template <class Ask>
  auto ask(const Ask& question) {
    const std::lock_guard guard(lock_);
    return question(auditor_);
  }

  void add_pending(Verifications& more);
  // Feeds the verdicts that are in. Unless `thorough`, it stops at the first that is not.
  void collect(bool thorough);
  // Gives up the copies of a context that is gone; with no context, all.
  void abandon(Handle context);
  [[nodiscard]] bool has_pending() const { return pending_count_.load(std::memory_order_acquire) != 0; }

  void note_gap(const std::string& sentence);
  void note_driver_calls_seen(bool seen);
  // Says why CUPTI does not serve, and what is missed for that.
  void note_cupti_unavailable(const std::string& why);
  void note_platform(std::string gpu, std::string runtime);

  [[nodiscard]] Tick now() const { return calls_.load(std::memory_order_acquire); }
  CopyId take_copy_ids(std::uint64_t count) { return CopyId{copy_ids_.fetch_add(count, std::memory_order_relaxed)}; }
  std::uint32_t take_thread_number() { return threads_++; }
  [[nodiscard]] bool sees_driver_calls() const { return sees_driver_; }

  const Options options;
  const int pid;
  journal::Writer writer;
  Sites sites{writer, lock_};
  std::vector<std::atomic<std::uint64_t>> injection_counts;
  std::atomic<bool> platform_known{false};
  std::atomic<Handle> prepared_context{};  // the latest, which spares new threads the question

 private:
  template <class Choose>
  void finish_chosen(const Choose& choose);

  platform::BriefLock lock_;
  rules::Auditor auditor_{writer};
  std::optional<journal::EventLog> log_;
  ProcessInfo process_;
  Conditions conditions_;
  std::atomic<bool> sees_driver_{false};
  std::atomic<Tick> calls_{0};
  std::atomic<std::uint64_t> copy_ids_{1};
  std::atomic<std::uint32_t> threads_{0};

  platform::BriefLock pending_lock_;
  Verifications pending_;
  std::atomic<std::size_t> pending_count_{0};
};

}  // namespace cuaudit::record
