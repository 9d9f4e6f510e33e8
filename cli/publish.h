// Writes a report in each format that was asked for, and gives the verdict as an exit status.
#pragma once

#include "core/model/options.h"
#include "report/accept/accepted.h"
#include "report/report.h"

namespace cuaudit::cli {

// Checks all that can be checked before the work starts. Throws std::invalid_argument.
report::Accepted prepare(const Options& options);

// `pid` stands for %p in file names. Returns 0, the error exit code, or `trouble_status` if a report was not written
// or is not whole.
int publish(report::Report report, const Options& options, const report::Accepted& accepted, int pid);

// For the command's own reports, which fail when blind. `pid` defaults to the first process's.
int publish_run(report::Report report, const Options& options, const report::Accepted& accepted,
                std::optional<int> pid = {});

}  // namespace cuaudit::cli
