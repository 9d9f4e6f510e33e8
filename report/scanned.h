// The report of `cuaudit scan`: call sites whose status is never read.
#pragma once

#include <span>
#include <string>

#include "core/model/options.h"
#include "report/report.h"

namespace cuaudit::report {

// Throws std::runtime_error for a file in which no call can be identified.
Report scan_report(std::span<const std::string> binaries, const Options& options);

}  // namespace cuaudit::report
