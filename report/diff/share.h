// Says how much of two runs was compared.
#pragma once

#include <span>

#include "report/report.h"

namespace cuaudit::report {

// "2 launches and 4 copies compared: 6 of 8, or 75%. Not compared: 2 (the data holds addresses)".
std::string share_compared(const ComparisonCounts& counts, std::span<const UncheckedEntry> unchecked);

}  // namespace cuaudit::report
