// Version 1 of the fingerprint, which hashes the headline and leaves out the callers. Baselines that have no call
// paths hold it, and code-scanning services track alerts by it.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "report/report.h"

namespace cuaudit::report {

// The message with # for each count, size and address. Names in backquotes are kept whole.
std::string without_quantities(std::string_view message);

// All call paths to one place get the same one.
void assign_fingerprints_v1(std::span<Diagnostic> diagnostics);

// The headline that version 1 had in place of that message. tests/released notices a rewording that is missing here.
std::string headline_v1(const facts::Facts& facts, std::string_view kernel, std::string message);

}  // namespace cuaudit::report
