// The findings that a team has accepted, through --suppress and --baseline.
#pragma once

#include <vector>

#include "core/model/options.h"
#include "report/accept/baseline.h"
#include "report/accept/suppressions.h"

namespace cuaudit::report {

struct Accepted {
  std::vector<Suppression> suppressions;
  Baseline baseline;
};

// Throws std::invalid_argument, naming the option, the file and the problem.
Accepted load_accepted(const Options& options);

// Marks the accepted diagnostics and their proven consequences, and lists the suppressions that matched nothing. Then
// merges call paths, after which the report is ready to be written.
void apply_accepted(Report& report, const Accepted& accepted);

}  // namespace cuaudit::report
