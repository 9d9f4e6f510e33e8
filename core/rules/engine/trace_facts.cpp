#include "core/rules/engine/trace_facts.h"

#include <algorithm>

namespace cuaudit::rules {

const Buffer* freed_buffer_of(const State& state, const KernelTrace& trace, const StrayAccess& stray) {
  const auto is_beside_live_buffer = [&](const StrayAccess& each) {
    const Buffer* below = state.buffers.last_before(each.range.begin + 1);
    return each.first.code == stray.first.code && below != nullptr &&
           each.range.begin <= below->range().end() + below->allocation.padding &&
           (each.range.begin < below->range().end() + below->allocation.padding || below->range().begin == each.buffer);
  };
  if (stray.first.shared || std::ranges::any_of(trace.strays, is_beside_live_buffer)) return nullptr;
  const Buffer* freed = state.buffers.freed_at(stray.first.address);
  const Buffer* home = state.buffers.live_at(stray.buffer);
  const bool is_just_before_home = home != nullptr && stray.first.address < home->range().begin &&
                                   home->range().begin - stray.first.address <= front_redzone_size;
  return is_just_before_home ? nullptr : freed;
}

Evidence after_unwritten_read(const TracedLaunch& traced, std::initializer_list<const KernelAccess*> accesses) {
  for (const UnwrittenRead& read : traced.trace.unwritten_reads) {
    if (read.first.shared && !read.only_stored_back &&
        std::ranges::count(accesses, read.first.block, &KernelAccess::block) != 0)
      return {.identity = {{Link::unwritten_value, traced.epoch.tick}}};
  }
  return {};
}

}  // namespace cuaudit::rules
