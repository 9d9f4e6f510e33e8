// Writes a report in each format that was asked for, and gives the exit status.
#pragma once

#include <span>
#include "cli/arguments.h"
#include "core/model/options.h"
#include "report/accept/accepted.h"
#include "report/report.h"

namespace cuaudit::cli {

// Throws std::invalid_argument unless each report, and the log, can be written without loss to any other file.
void check_outputs(const Options& options, std::span<const std::string> inputs);

// Checks all that can be checked before the work starts. Throws std::invalid_argument.
report::Accepted prepare(const Options& options, std::span<const std::string> inputs);

// For the verbs that run no program, and so write no log.
report::Accepted prepare_without_log(const Invocation& invocation);

// `pid` stands for %p in file names. Returns 0, the error exit code, or `trouble_status` if a report was not written
// or the audit failed.
int publish(report::Report report, const Options& options, const report::Accepted& accepted, int pid);

// For the command's own reports, which fail when no CUDA call was seen. `pid` defaults to the first process's.
int publish_run(report::Report report, const Options& options, const report::Accepted& accepted,
                std::optional<int> pid = {});

}  // namespace cuaudit::cli
