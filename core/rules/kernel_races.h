// The part of stream-race that is between two kernels. It needs to know what each changed.
#pragma once

#include <deque>
#include <unordered_map>

#include "core/rules/engine/check.h"

namespace cuaudit::rules {

// Kernels often share a base pointer and work on slices, so a race needs one kernel that changed all of the buffer
// while nothing else could have, and another that changed none of it.
class KernelRaces {
 public:
  void on_transfer(RuleContext& context, const Transfer& transfer);
  void on_launch(RuleContext& context, const Kernel& kernel);
  void on_launch_result(RuleContext& context, const LaunchResult& launch_result);

 private:
  enum class Change : std::uint8_t { unknown, none, some, all };
  struct Pair {
    Access earlier, later;
  };
  struct Shared {
    std::vector<Pair> unordered;
    std::deque<std::pair<Tick, Change>> changes;  // of the latest launches
    bool has_several_writers = false;

    [[nodiscard]] Change change_by(const Access& access) const;
  };

  static void judge(RuleContext& context, BufferId buffer, Shared& shared);
  Shared& shared(BufferId buffer);

  std::unordered_map<BufferId, Shared> buffers_;
};

}  // namespace cuaudit::rules
