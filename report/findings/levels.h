// Gives each finding its final level, from who read its status and what came of it.
#pragma once

#include <optional>
#include <vector>

#include "report/findings/links.h"

namespace cuaudit::report {

struct LeveledFinding : LinkedFinding {
  Level level{};
  bool handled = false;                 // the program read the error and did not use the result
  bool result_was_used = false;         // the program went on without what this call should have produced
  std::optional<std::size_t> replaces;  // the note that was its cause, whose place as a root it took
};

// Keeps the order of the list. Afterwards no cause is a note.
std::vector<LeveledFinding> assign_levels(const ProcessRecord& record, const std::vector<LinkedFinding>& findings,
                                          bool program_failed);

}  // namespace cuaudit::report
