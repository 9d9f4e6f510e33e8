// Where a copy of the status is, and what one instruction other than a call or jump does to it.
#pragma once

#include "report/binary/x86/program.h"

namespace cuaudit::report {

struct ValueLocation {
  enum class Kind : std::uint8_t {
    reg,
    stack,   // relative to the current rsp
    frame,   // relative to rbp, while that is the frame pointer
    global,  // at a fixed address
    member,  // at this displacement from some pointer
  };

  Kind kind = Kind::reg;
  Reg reg = Reg::none;
  std::int64_t at = 0;
  bool by_address = false;  // holds the status's address instead of its value

  auto operator<=>(const ValueLocation&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Transition {
  std::optional<ValueLocation> kept;  // the place itself, unless it was overwritten
  std::optional<ValueLocation> copy;
  bool read = false;
  bool unsure = false;
};

Transition transition_of(Program& program, const Instruction& instruction, const ValueLocation& place);

}  // namespace cuaudit::report
