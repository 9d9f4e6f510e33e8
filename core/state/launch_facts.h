// A launch as findings describe it.
#pragma once

#include <span>

#include "core/state/state.h"

namespace cuaudit::state {

facts::LaunchCall launch_call(const State& state, const Launch& launch);
facts::LaunchCall launch_call(const State& state, const Suspect& suspect);

// Live or freed; null if there is none.
const Buffer* buffer_at(const State& state, Address address);

// Those of `range`, counted from the start of the buffer. They have its type if the access has that type's size.
// They count from the region at `home`, or at their own start, if the buffer has one there.
facts::Elements elements_of(const Buffer& buffer, const KernelAccess& access, Range range, Address home = {});

// In a live buffer, or else in a freed one.
std::optional<facts::BufferOffset> buffer_offset(const State& state, Address address);

// One entry for each kernel and site, that of `first` before the rest.
std::vector<facts::Suspect> list_suspects(const State& state, std::span<const Suspect> suspects, const Suspect& first);

}  // namespace cuaudit::state
