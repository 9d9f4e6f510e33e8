// Settles one process's findings: which stand, at what level, and under which cause.
#pragma once

#include <vector>

#include "report/report.h"

namespace cuaudit::report {

// The ledger's sites must be resolved. Causes index the result.
std::vector<Entry> settle(const Ledger& ledger);

}  // namespace cuaudit::report
