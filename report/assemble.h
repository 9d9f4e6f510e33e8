// Builds one report from the records of a run.
#pragma once

#include <vector>

#include "core/model/options.h"
#include "report/report.h"

namespace cuaudit::report {

// Whether the report lists each copy site and each buffer, which then need symbols too.
inline bool is_itemised(const Options& options) { return options.copies || options.values || !options.html.empty(); }

// The records' sites must be resolved.
Report assemble(std::vector<ProcessRecord> records, const Options& options, std::optional<Ending> ending = {});

// No call was seen and nothing was found.
inline bool is_blank(const Report& report) { return report.totals.calls == 0 && report.diagnostics.empty(); }

// Adds the `nothing-audited` error.
void raise_nothing_audited(Report& report);

}  // namespace cuaudit::report
