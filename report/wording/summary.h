// A whole report in one line: its groups, copies, launches and platform.
#pragma once

#include <string>

#include "report/report.h"

namespace cuaudit::report {

std::string summary_of(const Report& report);

// Leaves out the one that the summary has.
std::vector<Notice> notices_beside_summary(const Report& report);

}  // namespace cuaudit::report
