// Aligns a sequence of one run's steps with a sequence of the other's, in linear time.
#pragma once

#include <span>

#include "core/compare/difference.h"

namespace cuaudit::compare {

// Calls `pair` with steps that have the same label, in the order of both sequences.
void align(const Differences& differences, Both<std::span<const Index>> steps, FunctionRef<void(Both<Index>)> pair);

}  // namespace cuaudit::compare
