// What the state says about work that is about to be queued, so that probes can be chosen safely.
#pragma once

#include <optional>
#include <span>

#include "core/state/state.h"

namespace cuaudit::state {

struct StreamHazards {
  StreamId stream = StreamId::none;  // none until its first use is recorded
  bool capturing = false;
  bool kernels_pending = false;     // anywhere; loading a module now might wait for them
  std::uint64_t blocks_beside = 0;  // of kernels that may run beside this stream's next work, perhaps waiting for it
  bool work_beside = false;
  bool may_be_gated = false;        // queued work may hold its stream until the host does more
  bool may_wait_for_host = false;   // queued work polls a flag or waits for a value, so a wait now might never end
  bool stream_busy = false;         // has work that the host has not waited for
  bool kernel_ahead = false;        // among that work
  bool other_context_busy = false;  // a kernel of another context has the GPU, for a time slice at a time
  bool launches_block = false;      // by CUDA_LAUNCH_BLOCKING, cuaudit's own too
};

bool kernels_pending(const State& state);
bool may_be_gated(const State& state);
StreamHazards stream_hazards(const State& state, const Call& call);

struct CopyHazards {
  bool touches_freed = false;
  bool between_contexts = false;
  bool source_stable = true;     // no queued work may write a pinned source, so it can be hashed at once
  bool contested = false;        // unordered work may write an end, so only a copy that did nothing is certain
  std::optional<Digest> before;  // what the destination is known to hold
};

CopyHazards copy_hazards(const State& state, const Call& call, const Copy& copy);

// Whether a kernel that is not given the buffer may reach it.
bool is_escaped(const State& state, const Buffer& buffer);
// Whether every write to the buffer would have been seen.
bool sees_all_writes(const State& state, const Buffer& buffer);
// Whether a kernel with those arguments may reach such buffers.
bool may_follow_pointers(const State& state, std::span<const BoundArgument> pointers);

}  // namespace cuaudit::state
