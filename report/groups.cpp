#include "report/groups.h"

#include <algorithm>
#include <map>

#include "report/forest.h"

namespace cuaudit::report {

std::vector<FindingGroup> groups_in(const Report& report) {
  const std::vector<Diagnostic>& entries = report.entries;
  std::vector<DiagnosticIndex> root(entries.size());
  for (const DiagnosticIndex i : parents_first(causes_of(entries)))
    root[i] = entries[i].cause ? root[*entries[i].cause] : i;

  std::map<DiagnosticIndex, FindingGroup> by_root;
  for (DiagnosticIndex i = 0; i < entries.size(); i++) {
    if (entries[i].accepted) continue;
    FindingGroup& group = by_root[root[i]];
    group.root = &entries[root[i]];
    group.level = std::max(group.level, entries[i].level);
    if (root[i] != i) group.consequences.push_back(&entries[i]);
  }
  std::vector<FindingGroup> groups;
  groups.reserve(by_root.size());
  for (auto& [index, group] : by_root) groups.push_back(std::move(group));
  std::stable_sort(groups.begin(), groups.end(),
                   [](const FindingGroup& a, const FindingGroup& b) { return a.level > b.level; });
  return groups;
}

bool fails(Level level, FailOn threshold) {
  return threshold != FailOn::never && level >= (threshold == FailOn::error ? Level::error : Level::warning);
}

bool fails(const Report& report, FailOn threshold) {
  return std::any_of(report.entries.begin(), report.entries.end(),
                     [&](const Diagnostic& entry) { return !entry.accepted && fails(entry.level, threshold); });
}

}  // namespace cuaudit::report
