// What was not checked, and the other notices of a run, in words.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace cuaudit::report {

std::vector<std::string> notices_of(const ProcessRecord& record);

std::string describe(const Unchecked& unchecked, const Report& report);

// One for each entry of `unchecked`, and then the others.
std::vector<Notice> all_notices(const Report& report);

}  // namespace cuaudit::report
