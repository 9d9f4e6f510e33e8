// The two parts of short-copy that are not about a copy's bytes: fills, and downloads of nothing.
#pragma once

#include <unordered_map>

#include "core/rules/engine/check.h"

namespace cuaudit::rules {

// Whether the launch has that number of elements as an argument or as its number of threads.
bool covers_elements(const Launch& launch, std::uint64_t count);

// A fill has no host block to compare with, so it is judged by the next kernel that is given its buffer.
class ShortFills {
 public:
  void on_transfer(RuleContext& context, const Transfer& transfer);
  void on_launch(RuleContext& context, const Kernel& kernel);
  void forget(BufferId buffer) { fills_.erase(buffer); }

 private:
  struct PartialFill {
    SiteId site = SiteId::none;
    Bytes count = 0;
    FindingId finding = FindingId::none;
    bool judged = false;
  };

  std::unordered_map<BufferId, PartialFill> fills_;
};

// An empty result is common, but then the host has learnt its size in some other way.
class EmptyDownloads {
 public:
  void on_transfer(RuleContext& context, const Transfer& transfer);
  void on_launch(RuleContext& context, const Kernel& kernel);
  void after_call(RuleContext& context);

 private:
  void note_result(RuleContext& context);

  FindingId finding_ = FindingId::none;
  bool host_got_result_ = false;
};

}  // namespace cuaudit::rules
