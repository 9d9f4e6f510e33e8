#include "report/faults.h"

#include <algorithm>
#include <map>

#include "report/forest.h"

namespace cuaudit::report {

std::vector<Fault> faults_in(const Report& report) {
  const std::vector<Entry>& entries = report.entries;
  std::vector<EntryIndex> root(entries.size());
  for (const EntryIndex i : parents_first(causes_of(entries))) root[i] = entries[i].cause ? root[*entries[i].cause] : i;

  std::map<EntryIndex, Fault> by_root;
  for (EntryIndex i = 0; i < entries.size(); i++) {
    if (entries[i].accepted) continue;
    Fault& fault = by_root[root[i]];
    fault.root = &entries[root[i]];
    fault.level = std::max(fault.level, entries[i].level);
    if (root[i] != i) fault.consequences.push_back(&entries[i]);
  }
  std::vector<Fault> faults;
  faults.reserve(by_root.size());
  for (auto& [index, fault] : by_root) faults.push_back(std::move(fault));
  std::stable_sort(faults.begin(), faults.end(), [](const Fault& a, const Fault& b) { return a.level > b.level; });
  return faults;
}

bool fails(Level level, FailOn threshold) {
  return threshold != FailOn::never && level >= (threshold == FailOn::error ? Level::error : Level::warning);
}

bool fails(const Report& report, FailOn threshold) {
  return std::any_of(report.entries.begin(), report.entries.end(),
                     [&](const Entry& entry) { return !entry.accepted && fails(entry.level, threshold); });
}

}  // namespace cuaudit::report
