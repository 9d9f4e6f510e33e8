// The findings that a team has accepted, through --suppress and --baseline.
#pragma once

#include <vector>

#include "model/options.h"
#include "report/baseline.h"
#include "report/suppressions.h"

namespace cuaudit::report {

struct Known {
  std::vector<Suppression> suppressions;
  Baseline baseline;
};

// Throws std::invalid_argument, naming the option, the file and the fault.
Known load_known(const Options& options);

// Marks the known entries and their consequences, and lists the suppressions that matched nothing.
void accept_known(Report& report, const Known& known);

}  // namespace cuaudit::report
