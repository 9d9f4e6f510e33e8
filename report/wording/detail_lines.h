// Tells a group or a notice in sentences, with the processes that it concerns. The user's text is left unescaped.
#pragma once

#include <string>
#include <vector>

#include "report/groups.h"

namespace cuaudit::report {

// The lines under a group's source line: details, consequences, caller and repeats. A limit leaves out notes too.
std::vector<std::string> detail_lines(const FindingGroup& group, const Report& report, std::size_t limit = SIZE_MAX);

std::string describe(const Notice& notice, const Report& report);

}  // namespace cuaudit::report
