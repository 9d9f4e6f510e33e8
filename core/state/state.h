// All that the audit knows of a process. The tracker changes it; rules only read it.
#pragma once

#include <unordered_map>

#include "core/state/buffers.h"
#include "core/state/launches.h"
#include "core/state/streams.h"

namespace cuaudit::state {

// A copy that has no verdict yet.
struct PendingCopy {
  Api api{};
  SiteId site = SiteId::none;
  Epoch epoch;
  std::uint32_t thread = 0;
  std::uint32_t stats = 0;
  Bytes bytes = 0;
  Direction direction{};
  Range to, from;
  BufferId to_buffer = BufferId::none, from_buffer = BufferId::none;
  bool asynchronous = false;
  bool in_graph = false;
  bool injected = false;
  bool reachable = false;    // an end can be written by a kernel that is not given it
  bool raced = false;        // work that was given an end may have written it while the digests were taken
  bool maybe_raced = false;  // so might work that was not given it

  [[nodiscard]] bool may_have_raced(const Streams& streams) const {
    return maybe_raced || streams.queued_beside(reachable ? &Stream::last_kernel : &Stream::last_unbounded, epoch);
  }
  [[nodiscard]] BufferId device_buffer() const { return direction == Direction::download ? from_buffer : to_buffer; }
};

// Whether the ends differ with nothing to show that the source changed. Unless raced, the copy itself is to blame.
inline bool may_have_gone_wrong(const PendingCopy& copy, const Completion& completion, Verdict verdict) {
  return verdict == Verdict::mismatch || (verdict == Verdict::raced && !copy.in_graph && !completion.source_changed());
}

struct Graph {
  GraphBuild build;
  Tick built = 0;
};

struct State {
  Conditions conditions;
  Tick now = 0;
  Streams streams;
  Buffers buffers;
  std::unordered_map<CopyId, PendingCopy> copies;
  std::unordered_map<Handle, Graph> graphs;
  RecentLaunches launches;
  Tick last_kernel = 0;
  Tick last_unbounded = 0;  // work that may have written any buffer
  Tick all_escaped = 0;     // more pointers were uploaded than could be followed
  bool peers_enabled = false;
};

}  // namespace cuaudit::state
