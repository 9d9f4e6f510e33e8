#include "report/report.h"

#include <algorithm>

namespace cuaudit::report {

void Report::add(const Unchecked& more, std::optional<ProcessIndex> process) {
  const auto end = std::ranges::upper_bound(unchecked, more.omission, {}, &Unchecked::omission);
  auto entry = std::find_if(unchecked.begin(), end, [&](const Unchecked& each) {
    return each.omission == more.omission && each.reason == more.reason;
  });
  if (entry == end) entry = unchecked.insert(end, {{more.omission, more.reason, 0}});
  entry->count = plus(entry->count, more.count);
  if (process && (entry->processes.empty() || entry->processes.back() != process)) entry->processes.push_back(*process);
}

}  // namespace cuaudit::report
