#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {

std::vector<facts::PassedArgument> passed_arguments(const state::State& state, std::span<const Argument> arguments,
                                                    Tick launched) {
  std::vector<facts::PassedArgument> passed;
  for (const Argument& argument : arguments) {
    facts::PassedArgument& each = passed.emplace_back(facts::PassedArgument{argument});
    if (argument.passing == Passing::scalar || is_pageable(argument.memory)) continue;
    const state::Buffer* buffer = state.buffers.live_at(argument.address());
    if (buffer == nullptr) buffer = state.buffers.freed_at(argument.address());
    if (buffer == nullptr || buffer->born > launched || buffer->kind() == AllocationKind::array) continue;
    each.buffer = {buffer->site, buffer->range().size, argument.address() - buffer->range().begin,
                   buffer->freed != 0 && buffer->freed < launched};
  }
  return passed;
}

facts::Race race_of(const state::PendingCopy& copy, Verdict verdict, const state::Streams& streams) {
  if (verdict == Verdict::raced) return facts::Race::likely;
  return copy.may_have_raced(streams) ? facts::Race::possible : facts::Race::none;
}

}  // namespace cuaudit::rules
