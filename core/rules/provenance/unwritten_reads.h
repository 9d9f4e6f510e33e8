// The uses of memory that nothing wrote, as the rules on them share them.
#pragma once

#include "core/rules/engine/check.h"
#include "core/rules/provenance/provenance.h"

namespace cuaudit::rules {

// A traced launch whose reads of poison are a fault. Where they only gave NaNs, that is so once those reach the host,
// since a kernel may well compute on padding that nothing uses.
struct PoisonUse {
  const TracedLaunch* traced = nullptr;
  SiteId download = SiteId::none;
};

// At the trace itself, for a launch that will have no scan results.
std::vector<PoisonUse> poison_uses(const TracedLaunch& traced);
std::vector<PoisonUse> poison_uses(const LaunchResult& launch_result);

// Null unless a grid was too short to write those bytes.
const state::ShortGrid* short_grid_behind(const state::Contents& buffer, Range used);

// The summary of a download's source, if that holds poison; otherwise null.
const Summary* poisoned_download(const LaunchResult& launch_result);

}  // namespace cuaudit::rules
