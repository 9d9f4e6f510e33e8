// Turns a scan request into a job for the summary kernel, and the job's tally into its result.
#pragma once

#include "core/model/summary.h"
#include "core/probe/summary/tally.h"

namespace cuaudit::probe {

SummaryJob job_for(const ScanRequest& scan, bool with_statistics = false);

// The caller sets which watch it is of, and when it was taken.
ScanResult scan_result_of(const SummaryJob& job, const Tally& tally);

}  // namespace cuaudit::probe
