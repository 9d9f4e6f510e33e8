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

 private:
  void start_thread();

  Session& session_;
  std::atomic<bool> started_{false};
  Tick calls_ = 0;
  std::vector<Breadcrumb> breadcrumbs_;
  bool stalled_ = false;
  std::jthread thread_;
};

}  // namespace cuaudit::record
