#include "core/rules/holders.h"

#include <algorithm>
#include <map>

namespace cuaudit::rules {

facts::AllocationFailed describe_failure(const State& state, const Call& call, const Allocate& allocation) {
  constexpr std::size_t listed_limit = 3;
  // A request that is this many times all that is held would have failed anyway.
  constexpr Bytes far_larger = 8;
  facts::AllocationFailed failure{allocation.range.size};
  if (call.status != Status::out_of_memory || !takes_device_memory(allocation.kind)) return failure;
  std::map<SiteId, facts::Holder> by_site;
  Bytes held = 0;
  for (const auto& [address, buffer] : state.buffers.all()) {
    if (buffer.device != call.device || !takes_device_memory(buffer.kind())) continue;
    facts::Holder& holder = by_site[buffer.call_path];
    holder = {buffer.call_path, holder.buffers + 1, plus(holder.bytes, buffer.range().size)};
    held = plus(held, buffer.range().size);
  }
  if (times(held, far_larger) < failure.bytes) return failure;
  failure.held = held;
  for (const auto& [site, holder] : by_site) failure.holders.push_back(holder);
  std::ranges::stable_sort(failure.holders, std::greater(), &facts::Holder::bytes);
  failure.holders.resize(std::min(failure.holders.size(), listed_limit));
  return failure;
}

const facts::Holder* main_holder(const facts::AllocationFailed& failure) {
  if (failure.holders.empty()) return nullptr;
  const facts::Holder& largest = failure.holders.front();
  const bool is_main = largest.buffers >= fewest_leaked && largest.bytes > std::max(failure.held / 2, failure.bytes);
  return is_main ? &largest : nullptr;
}

}  // namespace cuaudit::rules
