// Folds a report's entries into groups: each root with all that followed from it.
#pragma once

#include <vector>

#include "core/model/options.h"
#include "report/report.h"

namespace cuaudit::report {

struct FindingGroup {
  const Diagnostic* root = nullptr;
  std::vector<const Diagnostic*> consequences;
  Level level{};  // the gravest among them all
};

// Leaves out what was accepted. Errors come first, then warnings, then notes.
std::vector<FindingGroup> groups_in(const Report& report);

bool fails(Level level, FailOn threshold);
bool fails(const Report& report, FailOn threshold);

}  // namespace cuaudit::report
