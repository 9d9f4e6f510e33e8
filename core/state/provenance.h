// Follows NaNs, infinities and unset bytes from buffer to buffer.
#pragma once

#include "core/state/effects.h"

namespace cuaudit::state {

// Takes in what happened to the buffer between two calls that watched it. Its summary is still the earlier one.
void note_before(BufferEffect& effect);

// The buffers' summaries are now those after the call.
void trace(Effects& effects);

// NaNs that were not intended, in a download or newly in managed memory.
struct Arrival {
  const Origin* origin;
  std::uint64_t count;
  SiteId download;
};
std::vector<Arrival> nans_reaching_host(const Effects& effects);

// The unset bytes that a download fetches, unless they are padding, a border or the rest of a compaction.
Range unwritten_download(const Effects& effects);

}  // namespace cuaudit::state
