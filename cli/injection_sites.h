// Turns --inject's at=FILE:LINE into addresses, which the library can match without symbols.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/model/injection.h"

namespace cuaudit::cli {

// Gives the address of each call on the line. Throws std::invalid_argument if the program has none there.
std::vector<Injection> locate_injections(const std::vector<Injection>& injections, const std::string& program);

// The file that a shell would run for this name.
std::filesystem::path find_program(const std::string& name);

}  // namespace cuaudit::cli
