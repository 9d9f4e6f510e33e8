// Settles one process's findings: which stand, at what level, and under which cause.
#pragma once

#include <vector>

#include "report/report.h"

namespace cuaudit::report {

// The record's sites must be resolved. Causes index the result.
std::vector<Diagnostic> classify(const ProcessRecord& record);

}  // namespace cuaudit::report
