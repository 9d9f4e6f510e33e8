#include "core/record/injections.h"

#include <algorithm>

#include "core/model/libraries.h"

namespace cuaudit::record {
namespace {

bool matches(Session& session, const Injection& injection, const InjectionTarget& call) {
  // <<<>>> goes through a different entry point from one toolkit to the next.
  const bool named = injection.api == call.api || injection.api == written_name(call.api) ||
                     (injection.api == "cudaLaunchKernel" && call.launches);
  if (!injection.file.empty() || (!injection.api.empty() && !named)) return false;
  const auto passes_through = [&](std::uint64_t offset) {
    return session.sites.passes_through(call.site, injection.module, offset);
  };
  if (!injection.module.empty()) return std::ranges::any_of(injection.offsets, passes_through);
  return named || !call.must_be_named;
}

}  // namespace

const Injection* choose_injection(Session& session, const InjectionTarget& call) {
  const Injection* chosen = nullptr;
  for (std::size_t i = 0; i < session.options.inject.size(); i++) {
    const Injection& injection = session.options.inject[i];
    const bool loses_data = injection.harm != InjectedFault::fail;
    if (!matches(session, injection, call) || (loses_data && !call.copies)) continue;
    const std::uint64_t count = ++session.injection_counts[i];
    const bool possible = !loses_data || call.can_lose_data;
    if (chosen != nullptr || injection.nth.value_or(count) != count || !possible) continue;
    chosen = &injection;
    session.note_match(i);
  }
  return chosen;
}

}  // namespace cuaudit::record
