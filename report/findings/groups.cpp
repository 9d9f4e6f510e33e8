#include "report/findings/groups.h"

#include <algorithm>
#include <map>

#include "report/findings/forest.h"

namespace cuaudit::report {

std::vector<FindingGroup> groups_in(const Report& report) {
  const std::vector<Diagnostic>& all = report.diagnostics;
  const Parents parents = causes_of(all);
  std::vector<DiagnosticIndex> root(all.size());
  for (const DiagnosticIndex i : parents_first(parents)) root[i] = parents[i] ? root[*parents[i]] : i;

  std::map<DiagnosticIndex, FindingGroup> by_root;
  for (DiagnosticIndex i = 0; i < all.size(); i++) {
    if (all[i].accepted) continue;
    FindingGroup& group = by_root[root[i]];
    group.root = &all[root[i]];
    group.level = std::max(group.level, all[i].level);
    if (root[i] != i) group.consequences.push_back(&all[i]);
  }

  std::vector<FindingGroup> groups;
  groups.reserve(by_root.size());
  for (auto& [index, group] : by_root) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), &FindingGroup::level);
  return groups;
}

std::vector<FindingGroup> shown_groups(const Report& report, const Options& options) {
  std::vector<FindingGroup> groups = groups_in(report);
  std::erase_if(groups, [&](const FindingGroup& group) {
    return group.level == Level::note && !options.notes && !group.root->last_failure;
  });
  return groups;
}

bool fails(Level level, FailOn threshold) {
  return threshold != FailOn::never && level >= (threshold == FailOn::error ? Level::error : Level::warning);
}

bool fails(const Report& report, FailOn threshold) {
  return std::ranges::any_of(report.diagnostics,
                             [&](const Diagnostic& each) { return !each.accepted && fails(each.level, threshold); });
}

}  // namespace cuaudit::report
