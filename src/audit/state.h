// All that the audit knows of a process. The tracker changes it; rules only read it.
#pragma once

#include <unordered_map>

#include "audit/buffers.h"
#include "audit/recent_launches.h"
#include "audit/streams.h"

namespace cuaudit::audit {

// A copy that has no verdict yet.
struct PendingCopy {
  Api api{};
  SiteId site = SiteId::none;
  Stamp stamp;
  std::uint32_t thread = 0;
  std::uint32_t tally = 0;
  Bytes bytes = 0;
  Direction direction{};
  Range to, from;
  BufferId to_buffer = BufferId::none, from_buffer = BufferId::none;
  bool asynchronous = false;
  bool in_graph = false;
  bool injected = false;
  bool reachable = false;  // an end can be written by a kernel that is not given it
  bool disturbed = false;  // work that was given an end may have written it while the digests were taken
  bool exposed = false;    // so might work that was not given it

  [[nodiscard]] bool is_exposed(const Streams& streams) const {
    return exposed || streams.queued_beside(reachable ? &Stream::last_kernel : &Stream::last_wild, stamp);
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
  std::unordered_map<Ticket, PendingCopy> copies;
  std::unordered_map<Handle, Graph> graphs;
  RecentLaunches launches;
  Tick last_kernel = 0;
  Tick last_wild = 0;    // work that may have written any buffer
  Tick all_escaped = 0;  // more pointers were uploaded than could be followed
  bool peers_enabled = false;
};

}  // namespace cuaudit::audit
