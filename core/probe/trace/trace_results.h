// Turns what the patches left into the event of a trace.
#pragma once

#include "core/probe/trace/instruction_uses.h"
#include "core/trace/code.h"

namespace cuaudit::probe {

KernelTrace results_of(const RawTrace& raw_trace, const Launch& launch, std::span<const state::TracedRegion> regions,
                       const trace::Code& code, SiteOfInstruction site_of);

}  // namespace cuaudit::probe
