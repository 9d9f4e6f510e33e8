// What one launch or copy was seen to do to its buffers.
#pragma once

#include <vector>

#include "core/state/clock.h"
#include "core/state/contents.h"
#include "core/state/regions.h"

namespace cuaudit::state {

// Changed bytes outside a buffer.
struct Damage {
  facts::Elements where;
  bool earlier = false;  // it was there before the launch
};

struct BufferResult {
  std::shared_ptr<Contents> buffer;
  ScanRequest scan;
  Tick previous = 0;                   // the last call before this one that scanned it
  bool overwritten = false;            // since then, by an upload or a fill
  std::optional<UnreadLaunch> unread;  // before this call
  bool from_trace = false;             // the trace asked for this scan, so the call does not list it
  bool mixed = false;                  // it holds several types, as a pool does
  bool given_to_kernel = false;
  SiteId neighbour = SiteId::none;  // where the buffer was allocated in which `scan.rear` lies
  std::optional<Region> region;     // that holds a slice

  std::optional<Summary> before, after;
  std::optional<Summary> before_overwrite;  // if `overwritten`
  std::optional<bool> changed;
  std::vector<Damage> damage;
};

// An instruction's reads of a buffer's poison.
struct PoisonedRead {
  KernelAccess access;  // one of them
  std::shared_ptr<Contents> buffer;
  facts::Elements where;  // its count is that of the reads
};

// A trace with its launch.
struct TracedLaunch {
  KernelTrace trace;
  LaunchFacts launch;
  Epoch epoch;
  bool in_library = false;
  bool scans_follow = false;     // so a LaunchResult will have it too
  std::vector<Address> outputs;  // that the launch has as arguments of its own, and may write
  std::vector<PoisonedRead> poisoned_reads;
};

struct LaunchResult {
  SiteId site = SiteId::none;
  Epoch epoch;
  LaunchFacts launch;  // null for a copy
  KernelId kernel = KernelId::none;
  std::optional<Direction> direction;  // of a copy, whose source is the last of the buffers
  bool has_gaps = false;               // the copy leaves out bytes between its rows
  std::shared_ptr<const TracedLaunch> traced;
  bool overruns = false;  // by the trace of this launch or of a like one
  int device = -1;
  bool work_beside = false;  // another stream may have been running
  std::vector<BufferResult> buffers;
  std::vector<BufferResult> slices;  // of those buffers
  Range copied_from, copied_to;      // by a copy on the device
};

}  // namespace cuaudit::state
