// Turns one process's findings into diagnostics: linked, given their levels, and worded.
#pragma once

#include <vector>

#include "report/report.h"

namespace cuaudit::report {

// The record's sites must be resolved. Causes index the result. If the program failed, its last failed call is marked.
std::vector<Diagnostic> diagnose(const ProcessRecord& record, bool program_failed);

}  // namespace cuaudit::report
