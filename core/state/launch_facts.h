// A launch as findings describe it.
#pragma once

#include <span>

#include "core/state/state.h"

namespace cuaudit::state {

facts::LaunchCall launch_call(const State& state, const Launch& launch);
facts::LaunchCall launch_call(const State& state, const Suspect& suspect);

// One entry for each kernel and site, that of `first` before the rest.
std::vector<facts::Suspect> list_suspects(const State& state, std::span<const Suspect> suspects, const Suspect& first);

}  // namespace cuaudit::state
