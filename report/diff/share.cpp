#include "report/diff/share.h"

#include "core/model/format.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {

std::string share_compared(const ComparisonCounts& counts, std::span<const UncheckedEntry> unchecked) {
  const std::uint64_t compared = counts.launches + counts.copies;
  const std::uint64_t all = compared + counts.not_compared + counts.unmatched;
  std::string text = formatted("{} and {} compared", counted(counts.launches, "launch", "launches"),
                               counted(counts.copies, "copy", "copies"));
  if (counts.within_tolerance != 0)
    text += formatted(", {} of them equal only within the tolerance", counts.within_tolerance);
  if (compared != all) text += formatted(": {} of {}, or {}%", compared, all, 100 * compared / all);
  std::vector<std::string> reasons;
  for (const UncheckedEntry& each : unchecked) {
    if (each.omission == Omission::not_compared) reasons.push_back(formatted("{} ({})", each.count, each.reason));
  }
  return reasons.empty() ? text : formatted("{}. Not compared: {}", text, joined(reasons, ", "));
}

}  // namespace cuaudit::report
