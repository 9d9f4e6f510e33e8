// A launch as findings describe it.
#pragma once

#include <span>

#include "core/state/state.h"

namespace cuaudit::state {

facts::LaunchCall launch_call(const State& state, const Launch& launch);
facts::LaunchCall launch_call(const State& state, const Suspect& suspect);

}  // namespace cuaudit::state
