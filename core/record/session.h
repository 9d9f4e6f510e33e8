// The audit of one process: its journal, its auditor, and what its threads share.
#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/journal/event_log.h"
#include "core/journal/writer.h"
#include "core/model/options.h"
#include "core/platform/brief_lock.h"
#include "core/probe/launch/breadcrumbs.h"
#include "core/record/captured_blocks.h"
#include "core/record/deferred_probes.h"
#include "core/record/free_blocker.h"
#include "core/record/late_uploads.h"
#include "core/record/open_table.h"
#include "core/record/pending_verifications.h"
#include "core/record/poisoner.h"
#include "core/record/sites.h"
#include "core/record/sole_stream.h"
#include "core/record/stall_monitor.h"
#include "core/record/tracer.h"
#include "core/rules/engine/auditor.h"
#include "core/state/hazards.h"

namespace cuaudit::record {

// Its lock is the innermost: under it no other is taken, and neither the program nor the driver is called.
class Session {
 public:
  // Throws if the journal cannot be made.
  Session(Options chosen, const std::filesystem::path& folder, bool forked,
          const std::string& name = journal::unique_name());

  // The only way to change the state. Takes an Event or any one kind of it, which spares the common kinds a copy.
  // Returns the tick of the latest call.
  template <class Kind>
  Tick feed(const Kind& event) {
    const std::lock_guard guard(lock_);
    if (log_ && !log_->write(event)) writer.mark_cut();
    auditor_.feed(event);
    calls_.store(auditor_.state().now, std::memory_order_release);
    return auditor_.state().now;
  }

  // Calls `read` with the state, under the lock.
  template <class Read>
  auto query(const Read& read) {
    const std::lock_guard guard(lock_);
    return read(auditor_.state());
  }

  void add_notice(const std::string& sentence);

  // The sentence says which calls cannot be seen, and why.
  void note_unseen(std::string sentence) { feed(Unchecked{Omission::unseen_calls, std::move(sentence)}); }

  // The selectors are the injections in their order, and then --kernel.
  void note_match(std::size_t selector);

  void note_driver_calls_seen(bool seen, bool traces = false);
  void note_launch_blocking();

  // Says why CUPTI cannot be used, and what is missed without it.
  void note_cupti_unavailable(const std::string& why);
  void note_platform(std::string gpu, std::string runtime);

  [[nodiscard]] Tick now() const { return calls_.load(std::memory_order_acquire); }
  CopyId take_copy_ids(std::uint64_t count) { return CopyId{copy_ids_.fetch_add(count, std::memory_order_relaxed)}; }
  std::uint32_t take_thread_number() { return threads_++; }
  // Whether the host is blocked until the call's work is done, and nothing else can give the GPU work meanwhile.
  [[nodiscard]] bool nothing_can_overtake(const Call& call, const state::StreamHazards& hazards) const;
  // Whether a summary in front of that call can go in its stream, as SoleStream describes.
  [[nodiscard]] bool has_sole_stream(const state::StreamHazards& hazards) const;
  Conditions conditions() {
    return query([](const state::State& state) { return state.conditions; });
  }

  const Options options;
  const int pid;
  journal::Writer writer;

 private:
  platform::BriefLock lock_;
  rules::Auditor auditor_{writer};
  std::optional<journal::EventLog> log_;
  ProcessInfo process_;
  std::atomic<Tick> calls_{0};
  std::atomic<std::uint64_t> copy_ids_{1};
  std::atomic<std::uint32_t> threads_{0};

 public:
  Sites sites{writer, lock_};
  PendingVerifications pending{[this](const Completion& completion) { feed(completion); }};
  OpenTable open_table{pending};
  CapturedBlocks captured_blocks;
  FreeBlocker free_blocker;
  DeferredProbes deferred;
  SoleStream sole_stream;  // for summaries
  LateUploads late_uploads;
  Tracer tracer{*this};
  Poisoner poisoner{[this](Address buffer) {
    feed(PoisonLost{buffer});
    feed(Unchecked{Omission::unprepared_buffers, "no kernel could write the redzone in time"});
  }};
  std::atomic<int> scanned_launches{0};  // without --deep
  probe::Breadcrumbs breadcrumbs;
  std::vector<std::atomic<std::uint64_t>> injection_counts;
  struct alignas(64) Launching {
    std::atomic<unsigned> count{0};
  };
  std::array<Launching, 32> launches_in_progress;  // by thread, so that threads do not share a cache line
  std::atomic<bool> platform_known{false};
  std::atomic<Handle> prepared_context{};  // the latest, so that a new thread need not prepare it again
  StallMonitor stalls{*this};              // last, so that its thread ends before the rest is destroyed
};

}  // namespace cuaudit::record
