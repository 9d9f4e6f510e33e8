// What the state says about work that is about to be queued, so that probes can be chosen safely.
#pragma once

#include <optional>
#include <vector>

#include "core/state/state.h"

namespace cuaudit::state {

struct Outlook {
  bool capturing = false;
  bool kernels_pending = false;        // anywhere; loading a module now might wait for them
  bool kernels_beside = false;         // may be running while this stream's next work does, perhaps waiting for it
  bool host_functions_beside = false;  // may hold up any other host function
  bool may_wait_for_host = false;      // queued work polls a flag or waits for a value, so a wait now might never end
  bool stream_busy = false;            // has work that the host has not waited for
};

bool kernels_pending(const State& state);
Outlook outlook_for(const State& state, const Stream& stream);

struct CopyOutlook {
  bool touches_freed = false;
  bool source_stable = true;         // no queued work may write a pinned source, so it can be hashed at once
  bool source_stays_mapped = false;  // until a call that the audit will see
  std::optional<Digest> before;
};

CopyOutlook outlook_for(const State& state, const Copy& copy);

// The device and managed buffers that a kernel may write.
std::vector<Range> reach_of(const State& state, const Launch& launch);

}  // namespace cuaudit::state
