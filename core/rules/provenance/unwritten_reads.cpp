#include "core/rules/provenance/unwritten_reads.h"

namespace cuaudit::rules {

std::vector<PoisonUse> poison_uses(const TracedLaunch& traced) {
  if (traced.scans_follow || traced.in_library) return {};
  return {{&traced}};
}

std::vector<PoisonUse> poison_uses(const LaunchResult& launch_result) {
  std::vector<PoisonUse> uses;
  const TracedLaunch* traced = launch_result.traced.get();
  if (traced != nullptr && traced->scans_follow && !traced->in_library && !passes_on_poison(launch_result))
    uses.push_back({traced});
  for (const Arrival& arrival : nans_reaching_host(launch_result)) {
    if (arrival.origin->kind == Origin::Kind::poison && arrival.origin->traced != nullptr)
      uses.push_back({arrival.origin->traced.get(), arrival.download});
  }
  return uses;
}

// A stencil's border leaves as much at the start as at the end.
const state::ShortGrid* short_grid_behind(const state::Contents& buffer, Range used) {
  if (!buffer.short_grid || buffer.allocation.pitch != 0) return nullptr;
  const Range written = buffer.short_grid->written;
  const bool is_border = buffer.range().end() - written.end() <= written.begin - buffer.range().begin;
  return is_border || (used.end() <= written.end() && buffer.short_grid->bytes >= written.size) ? nullptr
                                                                                                : &*buffer.short_grid;
}

const Summary* poisoned_download(const LaunchResult& launch_result) {
  if (launch_result.direction != Direction::download || launch_result.buffers.empty()) return nullptr;
  const std::optional<Summary>& summary = launch_result.buffers.back().before;
  return summary && summary->unset.count != 0 ? &*summary : nullptr;
}

}  // namespace cuaudit::rules
