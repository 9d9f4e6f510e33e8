// Whether the program read a failed call's status, and the sentence that says so.
#pragma once

#include "report/report.h"

namespace cuaudit::report {

// Joins what is known of the call's own site and of each later read of the last error. The finding has a Failure.
StatusUse status_use(const ProcessRecord& record, const Finding& finding);

// `went_on`: the program then used what the call should have produced.
Remark describe_status_use(const ProcessRecord& record, const Finding& finding, bool went_on);

}  // namespace cuaudit::report
