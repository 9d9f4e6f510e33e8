#include "core/state/launch_facts.h"
#include <algorithm>

namespace cuaudit::state {
namespace {

// With the buffers that they pointed into at the launch with that tick.
std::vector<facts::PassedArgument> passed_arguments(const State& state, std::span<const Argument> arguments,
                                                    Tick launched) {
  std::vector<facts::PassedArgument> passed;
  passed.reserve(arguments.size());
  for (const Argument& argument : arguments) {
    facts::PassedArgument& each = passed.emplace_back(facts::PassedArgument{argument});
    if (argument.passing == Passing::scalar || is_pageable(argument.memory)) continue;
    const Buffer* buffer = state.buffers.live_at(argument.address());
    if (buffer == nullptr) buffer = state.buffers.freed_at(argument.address());
    if (buffer == nullptr || buffer->born > launched || buffer->kind() == AllocationKind::array) continue;
    each.buffer = {buffer->site, buffer->range().size, argument.address() - buffer->range().begin,
                   buffer->freed != 0 && buffer->freed < launched};
  }
  return passed;
}

// `Launched` is a Launch or a QueuedLaunch.
template <class Launched>
facts::LaunchCall call_of(const Launched& launch, std::vector<facts::PassedArgument> arguments) {
  facts::LaunchCall call{launch.grid, launch.block, launch.shared};
  if (launch.arguments_known) call.arguments = std::move(arguments);
  return call;
}

}  // namespace

std::vector<facts::Suspect> list_suspects(const State& state, std::span<const Suspect> suspects, const Suspect& first) {
  constexpr std::size_t listed_limit = 7;
  std::vector<facts::Suspect> list;
  const auto add = [&](const QueuedLaunch& launch) {
    const auto [kernel, symbol] = state.kernels.name_of(launch.kernel);
    const auto same = std::ranges::find_if(list, [&, name = kernel](const facts::Suspect& each) {
      return each.site == launch.site && each.kernel == name;
    });
    if (same != list.end()) {
      same->number = std::min(same->number, launch.number);
      same->last_number = std::max(same->last_number, launch.number);
    } else if (list.size() < listed_limit) {
      list.push_back(
          {launch.site, std::string(kernel), std::string(symbol), launch.number, launch.number, launch.graph});
    }
  };
  add(first.launch);
  for (const Suspect& suspect : suspects) add(suspect.launch);
  return list;
}

facts::LaunchCall launch_call(const State& state, const Launch& launch) {
  return call_of(launch, passed_arguments(state, launch.arguments, state.now));
}

facts::LaunchCall launch_call(const State& state, const Suspect& suspect) {
  return call_of(suspect.launch, passed_arguments(state, suspect.arguments, suspect.launch.epoch.tick));
}

}  // namespace cuaudit::state
