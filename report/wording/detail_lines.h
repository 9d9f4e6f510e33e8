// The sentences of a group or a notice, with the processes that it concerns. The user's text is left unescaped.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/findings/groups.h"

namespace cuaudit::report {

// The lines under a group's source line: details, linked findings, callers and repeats. With a limit, it lists that
// many linked findings and callers, and no notes.
std::vector<std::string> detail_lines(const FindingGroup& group, const Report& report, std::size_t limit = SIZE_MAX);

std::string describe(const Notice& notice, const Report& report);

}  // namespace cuaudit::report
