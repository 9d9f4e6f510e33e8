// The part of stream-race that goes by what traced launches really read and wrote.
#pragma once

#include <deque>

#include "core/rules/engine/check.h"

namespace cuaudit::rules {

class TracedRaces {
 public:
  void on_launch(RuleContext& context, const Kernel& kernel);
  void on_trace(RuleContext& context, const TracedLaunch& traced);
  void on_transfer(RuleContext& context, const Transfer& transfer);

 private:
  struct Work {
    Epoch epoch;
    SiteId site = SiteId::none;
    Accessor by{};
    std::string kernel;
    std::vector<Extent> footprint;
  };

  static void compare(RuleContext& context, const Work& earlier, const Work& later);

  std::deque<Work> pending_;     // the latest traced launches
  std::vector<Work> unordered_;  // with the launch that is being traced
};

}  // namespace cuaudit::rules
