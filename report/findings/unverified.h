// The copies that succeeded and were not verified.
#pragma once

#include <vector>

#include "report/report.h"

namespace cuaudit::report {

// Null for a copy that was verified, failed, or has a finding.
const char* why_unverified(Verdict verdict);

// The findings of --require-verified, one for each call site and reason. The record's copy sites must be resolved.
std::vector<Diagnostic> unverified_copies(const ProcessRecord& record);

}  // namespace cuaudit::report
