// Traces one launch at a time, for all threads.
//
// A kernel faults if its module is patched or unpatched while it runs. So the host waits for the GPU to be idle before
// the launch and after it. Both waits end when nothing makes progress, as when a kernel waits for the host: the launch
// is then not traced, or its trace stays open until a later call finds the GPU idle.
#pragma once

#include <atomic>
#include <chrono>
#include <shared_mutex>
#include <unordered_set>

#include <unordered_map>
#include "core/probe/trace/modules.h"
#include "core/probe/verify/scratch.h"
#include "core/record/idle_wait.h"

namespace cuaudit::record {

// Each rank's kernel waits for the others', so none would end while the host waits for it.
inline bool waits_for_ranks(const Launch& launch) {
  return launch.kernel.starts_with("nccl") || launch.kernel.find("nvshmem") != std::string_view::npos;
}

class Tracer {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Tracer(Session& session) : session_(session) {}

  // A call that queues work or changes streams holds it shared. All that follows `can_afford` needs it exclusively.
  std::shared_timed_mutex launching;

  // The launch has been queued. Null stands for work that is not known, such as a graph's.
  void note_launch(const Launch* launch);
  void note_idle() { work_may_wait_ = false; }
  // For the host or another kernel.
  [[nodiscard]] bool work_may_wait() const;
  // So it is not worth another wait.
  [[nodiscard]] std::optional<Tracing> why_refused(const Launch& launch) const;
  [[nodiscard]] bool is_open() const { return is_open_.load(std::memory_order_relaxed); }
  // A first launch is always traced, and others as long as they take a small share of the time.
  [[nodiscard]] bool can_afford(state::TraceNeed need) const;

  // The three steps of one call. The first two return `traced` if it is to go on.
  Tracing prepare(const Call& call, const Launch& launch, void* function);
  Tracing attach(const probe::StartingLaunch& starting);
  // `tick` is 0 if the launch failed. Returns the scans that were added to the call's, which the FreeBlocker then has.
  std::vector<ScanRequest> finish(const Call& call, Tick tick);

  // Closes an open trace if the GPU is idle now.
  void close_if_idle(std::uint32_t thread);
  void forget(const Reset& reset);

 private:
  struct Open {
    Call call;
    Tick tick = 0;
    std::shared_ptr<probe::Scratch> scratch;
    std::vector<state::TracedRegion> regions;
    Address control{};
    std::unique_ptr<probe::TracedCode> code;
    bool is_attached = false;
  };

  Tracing refuse(const Launch& launch, Tracing why) { return refused_[launch.symbol.data()] = why; }
  // Empty if the launch ran with the patches off.
  std::optional<KernelTrace> close(Open& open, bool faulted);

  Session& session_;
  std::optional<Open> open_;
  std::atomic<bool> is_open_{false};
  bool found_busy_ = false;                           // by the last wait, so the next one only looks
  std::atomic<bool> work_may_wait_{false};            // some that was queued since the GPU was last idle
  std::unordered_set<const char*> never_wait_;        // the symbols of such kernels
  std::unordered_map<const char*, Tracing> refused_;  // by symbol
  const Clock::time_point started_ = Clock::now();
  Clock::time_point began_;
  std::atomic<Clock::duration> spent_{};
};

}  // namespace cuaudit::record
