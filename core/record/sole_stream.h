// Lets summaries run in the program's own stream, which costs less than a gate, while no other stream has work.
//
// A kernel there has no deadline, and a later kernel of another stream could take every multiprocessor from it. So it
// goes only behind work that is known to end by itself, and a launch in another stream waits until it has run. Once
// that has held up a launch, summaries go behind gates for good.
#pragma once

#include <functional>
#include <mutex>

#include "core/probe/verify/scratch.h"
#include "core/record/pending_verifications.h"

namespace cuaudit::record {

class SoleStream {
 public:
  [[nodiscard]] bool is_usable() const { return is_usable_.load(std::memory_order_relaxed); }

  // A summary has been queued in that stream.
  void note(StreamKey stream, std::shared_ptr<probe::Scratch> scratch, std::function<bool()> has_run);
  void before_launch(const Call& call);
  void forget(const Reset& reset);

 private:
  struct Latest {
    StreamKey stream;
    std::shared_ptr<probe::Scratch> scratch;
    std::function<bool()> has_run;
  };

  std::mutex lock_;
  std::optional<Latest> latest_;
  std::atomic<bool> is_usable_{true};
};

}  // namespace cuaudit::record
