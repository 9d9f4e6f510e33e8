// Places each call at the innermost line of the user's own code.
#pragma once

#include <filesystem>

#include "core/model/options.h"
#include "core/model/process_record.h"

namespace cuaudit::report {

// Passes over known layers, what --skip matches, and what lies outside the project. Paths become relative to `root`.
void place_in_own_code(ProcessRecord& record, const Options& options, const std::filesystem::path& root);

}  // namespace cuaudit::report
