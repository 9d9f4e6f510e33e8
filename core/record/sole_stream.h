// Lets a probe kernel run in the program's own stream with no wait for it, while no other stream has work.
//
// A kernel there has no deadline, and a later kernel of another stream could take every multiprocessor from it. So it
// goes only behind work that is known to end by itself, and a call that could get in its way first waits until it has
// run. Once that has held up a call, summaries go behind gates for good.
#pragma once

#include <functional>
#include <mutex>

#include "core/probe/verify/scratch.h"
#include "core/record/pending_verifications.h"

namespace cuaudit::record {

class SoleStream {
 public:
  [[nodiscard]] bool is_usable() const { return is_usable_.load(std::memory_order_relaxed); }

  // A probe has been queued in that stream.
  void note(StreamKey stream, std::shared_ptr<probe::Scratch> scratch, std::function<bool()> has_run);
  // Work in the probe's own stream need not wait.
  void await(std::optional<StreamKey> work_in = std::nullopt) {
    if (has_latest_.load(std::memory_order_relaxed)) await_latest(work_in);
  }
  void forget(const Reset& reset);

 private:
  struct Latest {
    StreamKey stream;
    std::shared_ptr<probe::Scratch> scratch;
    std::function<bool()> has_run;
  };

  void await_latest(std::optional<StreamKey> work_in);

  std::mutex lock_;
  std::optional<Latest> latest_;
  std::atomic<bool> has_latest_{false};
  std::atomic<bool> is_usable_{true};
};

}  // namespace cuaudit::record
