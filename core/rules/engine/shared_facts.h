// Builds the facts that several rules share.
#pragma once

#include <span>

#include "core/state/state.h"

namespace cuaudit::rules {

// `Launched` is a Launch or a QueuedLaunch.
template <class Launched>
facts::LaunchCall launch_call(const Launched& launch, std::vector<facts::PassedArgument> arguments) {
  facts::LaunchCall call{launch.grid, launch.block, launch.shared};
  if (launch.arguments_known) call.arguments = std::move(arguments);
  return call;
}

// With the buffers that they pointed into at the launch with that tick.
std::vector<facts::PassedArgument> passed_arguments(const state::State& state, std::span<const Argument> arguments,
                                                    Tick launched);

inline facts::LaunchCall launch_call(const state::State& state, const Launch& launch) {
  return launch_call(launch, passed_arguments(state, launch.arguments, state.now));
}

inline facts::LaunchCall launch_call(const state::State& state, const state::Suspect& suspect) {
  return launch_call(suspect.launch, passed_arguments(state, suspect.arguments, suspect.launch.epoch.tick));
}

inline facts::Digests digests_of(const Completion& completion) {
  return {completion.source, completion.before, completion.after};
}

inline facts::Free free_of(const state::Buffer& buffer) { return {buffer.freed_at, buffer.freed_by_reset}; }

// For a copy whose ends differ.
facts::Race race_of(const state::PendingCopy& copy, Verdict verdict, const state::Streams& streams);

constexpr Level level_of(facts::Race race) {
  if (race == facts::Race::likely) return Level::note;
  return race == facts::Race::possible ? Level::warning : Level::error;
}

}  // namespace cuaudit::rules
