// The variables that put the library into the audited processes and tell it what to do.
#pragma once

#include <filesystem>

#include "cli/arguments.h"

namespace cuaudit::cli {

// Where libcuaudit.so belongs, given where this command is.
std::filesystem::path library_path();

// Sets them in this process, for its children to inherit. Throws std::invalid_argument or std::system_error.
void export_variables(const Invocation& invocation, const std::filesystem::path& journal_folder);

}  // namespace cuaudit::cli
