// Follows a call's status through machine code, until it is used, lost or returned.
#pragma once

#include "core/model/site.h"
#include "report/binary/x86/program.h"

namespace cuaudit::report {

// What becomes of the status over all paths. If nothing is set, it is dead on each of them.
struct FlowResult {
  bool read = false;
  bool unsure = false;
  RegSet returned;  // the registers in which it may leave the function

  // For when no caller is left to ask.
  [[nodiscard]] StatusUse use() const {
    if (read) return StatusUse::read;
    return unsure || !returned.empty() ? StatusUse::unknown : StatusUse::ignored;
  }
};

// Starts at a return address, with the status in `holders`. The work is bounded; running out makes it unsure.
FlowResult follow_status(Program& program, Offset start, RegSet holders = {Reg::rax});

}  // namespace cuaudit::report
