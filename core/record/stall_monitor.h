// A thread that notices when the GPU or the program makes no progress, so that the record of a program that is then
// killed names the kernel that was running. It never calls CUDA.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "core/model/event.h"

namespace cuaudit::record {

class Session;

class StallMonitor {
 public:
  explicit StallMonitor(Session& session) : session_(session) {}

  void start() {
    if (!started_.load(std::memory_order_relaxed) && !started_.exchange(true)) start_thread();
  }

  // Compares this moment with that of the last check. The thread does it ten times a second.
  void check();

  // A call that returns only once the GPU has finished some work.
  void begin_wait() { waiting_++; }
  void end_wait(bool work_is_unfinished) {
    if (work_is_unfinished)
      polled_ = true;
    else
      waits_ended_++;
    waiting_--;
  }

 private:
  struct Moment {
    Tick last_kernel = 0;
    std::uint64_t waits_ended = 0;
    std::vector<Breadcrumb> breadcrumbs;

    bool operator==(const Moment&) const = default;
  };

  void start_thread();

  Session& session_;
  std::atomic<bool> started_{false};
  std::atomic<unsigned> waiting_{0};
  std::atomic<std::uint64_t> waits_ended_{0};
  std::atomic<bool> polled_{false};  // since the last check, a query has found work unfinished
  Moment latest_;
  std::uint64_t unchanged_for_ = 0, reported_for_ = 0;  // in milliseconds
  bool stalled_ = false, was_waiting_ = false;
  std::jthread thread_;
};

}  // namespace cuaudit::record
