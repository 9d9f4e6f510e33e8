// Sorts the accesses that lie in no buffer of the kernel's into faults and memory that is not followed.
#pragma once

#include "core/probe/trace/instruction_uses.h"

namespace cuaudit::probe {

class Strays {
 public:
  Strays(std::span<const state::TracedRegion> regions, const RawTrace& raw_trace)
      : regions_(regions), raw_trace_(raw_trace) {}

  // Whether an address in no region is another allocation of the driver's, such as a module's variables.
  [[nodiscard]] bool is_other_memory(Address address) const;

  [[nodiscard]] std::vector<StrayAccess> find(std::span<const InstructionUse> uses, SiteOfInstruction site_of) const;

  // The latest that may have faulted; null if there is none.
  [[nodiscard]] const trace::Record* faulting_access() const;

 private:
  [[nodiscard]] Place place_at(Address address) const;
  // The regions on either side of an address that is in none, or starts in one and runs past its end. Either is null
  // unless the address shares a page of the GPU's with it.
  [[nodiscard]] std::array<const state::TracedRegion*, 2> neighbours_of(Address address) const;
  [[nodiscard]] bool is_in_redzone(Address address) const;
  [[nodiscard]] const state::TracedRegion* home_of(const InstructionUse& stray,
                                                   std::span<const InstructionUse> uses) const;

  std::span<const state::TracedRegion> regions_;
  const RawTrace& raw_trace_;
};

}  // namespace cuaudit::probe
