// Whether the result of a call is read, when there is no stack to say who the callers are.
#pragma once

#include "report/binary/status/status_flow.h"
#include "report/binary/x86/references.h"

namespace cuaudit::report {

// Over alternatives: one read is enough, and only certainty everywhere gives `ignored`.
constexpr StatusUse either(StatusUse a, StatusUse b) {
  if (a == StatusUse::read || b == StatusUse::read) return StatusUse::read;
  return a == b ? a : StatusUse::unknown;
}

// Takes a call or a tail call, and follows a returned status into every caller.
StatusUse status_of_call(Binary& binary, References& references, const Instruction& call);

}  // namespace cuaudit::report
