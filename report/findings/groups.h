// Folds a report's diagnostics into groups: each root with all that is linked to it.
#pragma once

#include <vector>

#include "core/model/options.h"
#include "report/report.h"

namespace cuaudit::report {

struct FindingGroup {
  const Diagnostic* root = nullptr;
  std::vector<const Diagnostic*> consequences;
  Level level{};  // the highest among them all
};

// Leaves out what was accepted. Errors come first, then warnings, then notes.
std::vector<FindingGroup> groups_in(const Report& report);

// Also leaves out notes, unless they are asked for or are the last failed call of a program that failed.
std::vector<FindingGroup> shown_groups(const Report& report, const Options& options);

bool fails(Level level, FailOn threshold);
bool fails(const Report& report, FailOn threshold);

}  // namespace cuaudit::report
