// Follows NaNs and infinities from buffer to buffer.
#pragma once

#include "core/rules/provenance/lineage.h"

namespace cuaudit::rules {

// Updates the lineage of the call's buffers. It comes before the rules see the call.
void update_lineage(const LaunchResult& launch_result);

// Whether the launch left NaNs that come from poison, and that can therefore be followed to the host.
bool passes_on_poison(const LaunchResult& launch_result);

// NaNs that were not intended, in a download or newly in managed memory.
struct Arrival {
  OriginPointer origin;
  std::uint64_t count;
  SiteId download;
};
std::vector<Arrival> nans_reaching_host(const LaunchResult& launch_result);

}  // namespace cuaudit::rules
