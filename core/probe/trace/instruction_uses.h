// What each instruction of a traced launch did in each place, and the footprint that follows from that.
#pragma once

#include <vector>

#include "core/model/function_ref.h"
#include "core/probe/trace/trace_memory.h"

namespace cuaudit::probe {

using SiteOfInstruction = FunctionRef<SiteId(std::uint32_t)>;

struct InstructionUse {
  Place place = 0;
  Range range;
  std::uint64_t count = 0, poisoned = 0;
  std::array<std::uint64_t, 3> edges{};
  trace::Record first{}, first_poisoned{};  // those with the lowest address that are known
};

// The copies of each use are added up. In order of place.
std::vector<InstructionUse> merge_uses(std::span<const Use> uses);

KernelAccess access_of(const trace::Record& record, SiteOfInstruction site_of);

std::vector<Extent> footprint_of(std::span<const InstructionUse> uses, const RawTrace& raw_trace, const Launch& launch,
                                 SiteOfInstruction site_of);

}  // namespace cuaudit::probe
