// Builds the facts that the rules on traces share.
#pragma once

#include "core/rules/engine/check.h"
#include "core/state/launch_facts.h"

namespace cuaudit::rules {

// The freed buffer that the accesses lie in, unless they run on from a live one; otherwise null.
const Buffer* freed_buffer_of(const State& state, const KernelTrace& trace, const StrayAccess& stray);

// Links a finding to the launch's read of memory that nothing wrote, if the block of that access made one.
Evidence after_unwritten_read(const TracedLaunch& traced, std::initializer_list<const KernelAccess*> accesses);

}  // namespace cuaudit::rules
