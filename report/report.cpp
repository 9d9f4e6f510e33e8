#include "report/report.h"

#include <algorithm>

namespace cuaudit::report {

void Report::add(const Unchecked& more, std::optional<ProcessIndex> process) {
  const auto alike = std::ranges::equal_range(unchecked, more.omission, {}, &Unchecked::omission);
  auto entry = std::ranges::find(alike, more.reason, &Unchecked::reason);
  if (entry == alike.end()) entry = unchecked.insert(alike.end(), {{more.omission, more.reason, 0}});
  entry->count = plus(entry->count, more.count);
  if (process && (entry->processes.empty() || entry->processes.back() != process)) entry->processes.push_back(*process);
}

}  // namespace cuaudit::report
