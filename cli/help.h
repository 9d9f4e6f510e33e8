// --help and the man page, both from the tables of verbs and options.
#pragma once

#include <string>

#include "cli/verbs.h"

namespace cuaudit::cli {

std::string help_for(const VerbInfo& verb);

// In roff.
std::string manual_page();

}  // namespace cuaudit::cli
