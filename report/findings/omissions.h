// Works out from the records of a run what it did not check.
#pragma once

#include <span>

#include "core/model/options.h"
#include "report/report.h"

namespace cuaudit::report {

// The records are those of the report's processes, with their sites resolved. The report has its diagnostics.
void add_omissions(Report& report, std::span<const ProcessRecord> records, const Options& options);

}  // namespace cuaudit::report
