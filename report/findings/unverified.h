// The findings of --require-verified.
#pragma once

#include <vector>

#include "report/report.h"

namespace cuaudit::report {

// One for each call site and reason. The record's copy sites must be resolved.
std::vector<Diagnostic> unverified_copies(const ProcessRecord& record);

}  // namespace cuaudit::report
