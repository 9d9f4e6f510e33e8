// Each thread's last-error slot, as the failures that it stands for.
#pragma once

#include <unordered_map>
#include <vector>
#include "core/model/basics.h"

#include "core/model/status.h"

namespace cuaudit::rules {

class LastErrors {
 public:
  void set(std::uint32_t thread, Status status, FindingId finding);
  // The failures that a read which returns `status` stands for.
  std::vector<FindingId> read(std::uint32_t thread, Status status, bool clears);

 private:
  std::unordered_map<std::uint32_t, std::vector<std::pair<Status, FindingId>>> slots_;
};

}  // namespace cuaudit::rules
