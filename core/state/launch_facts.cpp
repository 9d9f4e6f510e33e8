#include "core/state/launch_facts.h"
#include <algorithm>

namespace cuaudit::state {
namespace {

facts::BufferOffset offset_in(const Buffer& buffer, Address address, Tick when) {
  const auto [range, site, released_at] = buffer.part_at(address);
  return {site, range.size, address - range.begin, buffer.freed != 0 && buffer.freed < when};
}

// With the buffers that they pointed into at the launch with that tick.
std::vector<facts::PassedArgument> passed_arguments(const State& state, std::span<const Argument> arguments,
                                                    Tick launched) {
  std::vector<facts::PassedArgument> passed;
  passed.reserve(arguments.size());
  for (const Argument& argument : arguments) {
    facts::PassedArgument& each = passed.emplace_back(facts::PassedArgument{argument});
    if (argument.passing == Passing::scalar || is_pageable(argument.memory)) continue;
    const Buffer* buffer = buffer_at(state, argument.address());
    if (buffer != nullptr && buffer->born <= launched) each.buffer = offset_in(*buffer, argument.address(), launched);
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

const Buffer* buffer_at(const State& state, Address address) {
  const Buffer* buffer = state.buffers.live_at(address);
  if (buffer == nullptr) buffer = state.buffers.freed_at(address);
  return buffer != nullptr && buffer->kind() != AllocationKind::array && address >= buffer->range().begin ? buffer
                                                                                                          : nullptr;
}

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

facts::Elements elements_of(const Buffer& buffer, const KernelAccess& access, Range range, Address home) {
  if (const Region part = buffer.part_at(home != Address{} ? home : range.begin);
      part.range != buffer.range() || part.site != buffer.site)
    return {part.site, part.range.size, Element::unknown, static_cast<std::int64_t>(range.begin - part.range.begin),
            range.size};
  const bool is_typed = !buffer.mixed && access.size % width_of(buffer.element) == 0;
  const Element element = is_typed ? buffer.element : Element::unknown;
  const auto offset = static_cast<std::int64_t>(range.begin - buffer.range().begin);
  const std::uint64_t count = range.size / width_of(element);
  if (buffer.scanned != nullptr) return buffer.scanned->elements(element, offset, count);
  return {buffer.site, buffer.range().size, element, offset, count};
}

std::optional<facts::BufferOffset> buffer_offset(const State& state, Address address) {
  const Buffer* buffer = buffer_at(state, address);
  return buffer != nullptr ? std::optional(offset_in(*buffer, address, state.now + 1)) : std::nullopt;
}

facts::LaunchCall launch_call(const State& state, const Launch& launch) {
  return call_of(launch, passed_arguments(state, launch.arguments, state.now));
}

facts::LaunchCall launch_call(const State& state, const Suspect& suspect) {
  return call_of(suspect.launch, passed_arguments(state, suspect.arguments, suspect.launch.epoch.tick));
}

}  // namespace cuaudit::state
