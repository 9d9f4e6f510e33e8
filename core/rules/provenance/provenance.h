// Follows NaNs, infinities and unset bytes from buffer to buffer.
#pragma once

#include "core/rules/provenance/lineage.h"

namespace cuaudit::rules {

// Shorter runs of unwritten bytes are taken for padding.
inline constexpr Bytes shortest_gap = 256;

// Updates the lineage of the call's buffers. It comes before the rules see the call.
void trace(LaunchResult& launch_result);

// NaNs that were not intended, in a download or newly in managed memory.
struct Arrival {
  const Origin* origin;
  std::uint64_t count;
  SiteId download;
};
std::vector<Arrival> nans_reaching_host(const LaunchResult& launch_result);

// The unset bytes that a download fetches, unless they are padding, a border or the rest of a compaction.
Range unwritten_download(const LaunchResult& launch_result);

}  // namespace cuaudit::rules
