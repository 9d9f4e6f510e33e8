// Folds a report's entries into faults: each root with all that followed from it.
#pragma once

#include <vector>

#include "model/options.h"
#include "report/report.h"

namespace cuaudit::report {

struct Fault {
  const Entry* root = nullptr;
  std::vector<const Entry*> consequences;
  Level level{};  // the gravest among them all
};

// Leaves out what was accepted. Errors come first, then warnings, then notes.
std::vector<Fault> faults_in(const Report& report);

bool fails(Level level, FailOn threshold);
bool fails(const Report& report, FailOn threshold);

}  // namespace cuaudit::report
