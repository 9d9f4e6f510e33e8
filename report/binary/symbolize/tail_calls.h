// Recovers the frames that tail calls leave off a stack.
#pragma once

#include <functional>

#include "report/binary/x86/binary.h"

namespace cuaudit::report {

// The chain of jumps by which `function` reaches a wanted callee, innermost first, each as the address after the
// jump. Empty unless there is exactly one such chain.
std::vector<Offset> tail_calls_between(Binary& binary, Offset function,
                                       const std::function<bool(const Callee&)>& wanted);

}  // namespace cuaudit::report
