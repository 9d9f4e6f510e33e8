// The notices of one process: what was not seen, and what did not finish.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace cuaudit::report {

std::vector<std::string> notices_of(const ProcessRecord& record);

}  // namespace cuaudit::report
