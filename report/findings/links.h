// Decides which findings of a process stand, and which of each one's candidate causes holds now that symbols are known.
#pragma once

#include <optional>
#include <vector>

#include "report/report.h"

namespace cuaudit::report {

struct LinkedFinding {
  const Finding* finding = nullptr;
  std::optional<CausedBy> cause;  // indexes the list that this is in
  bool uses_result = false;       // the program went on to use what the cause should have produced
  bool injected = false;
  const Finding* possible_allocation = nullptr;  // a failed one that may have left the pointer, with no evidence of it
};

// The causes form a forest. `kept` stands even if it is a failure inside one of NVIDIA's libraries.
std::vector<LinkedFinding> link_findings(const ProcessRecord& record, FindingId kept);

}  // namespace cuaudit::report
