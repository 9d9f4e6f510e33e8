// The builds of programs/calls.cu, and the verdicts that its comments ask for.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/model/site.h"

namespace cuaudit::report {

std::filesystem::path program(std::string_view flavour);
std::vector<std::string> flavours(std::string_view prefix = "");

// One line for each way in which the sites differ from the marks, or leave a mark unmet.
std::vector<std::string> departures_from_marks(const std::vector<Site>& sites);

}  // namespace cuaudit::report
