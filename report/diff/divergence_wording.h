// Puts a divergence between two runs into words.
#pragma once

#include "core/compare/divergences.h"
#include "report/report.h"

namespace cuaudit::report {

// "launch 3 of kernel `scale(float*)`", or "an upload of 4.0 KiB".
std::string step_phrase(const compare::Trace& trace, compare::Index step);

// "the program was killed by signal 11".
std::string ending_phrase(const compare::Trace& trace);

// "2 launches and 1 copy".
std::string counts_phrase(compare::Counts counts);

const Site& site_of(const compare::Trace& trace, compare::Index step);

Diagnostic diagnostic_for(const compare::Differences& differences, const compare::Divergence& divergence);

}  // namespace cuaudit::report
