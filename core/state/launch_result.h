// What one launch or copy was seen to do to its buffers.
#pragma once

#include <vector>

#include "core/state/clock.h"
#include "core/state/contents.h"

namespace cuaudit::state {

// Changed bytes outside a buffer.
struct Damage {
  facts::Elements where;
  bool earlier = false;  // it was there before the launch
};

struct BufferResult {
  std::shared_ptr<Contents> buffer;
  ScanRequest scan;
  Tick previous = 0;               // the last call before this one that scanned it
  bool overwritten = false;        // since then, by an upload or a fill
  bool written_unscanned = false;  // since then, by a kernel
  bool named = false;              // the launch has it as an argument of its own
  bool mixed = false;              // it holds several types, as a pool does
  bool given_to_kernel = false;
  SiteId neighbour = SiteId::none;  // where the buffer was allocated in which `scan.rear` lies

  std::optional<Summary> before, after;
  std::optional<Summary> before_overwrite;  // if `overwritten`
  std::optional<bool> changed;
  bool was_fresh = false;
  bool held_kernel_result = false;
  std::vector<Damage> damage;
};

struct LaunchResult {
  SiteId site = SiteId::none;
  Epoch epoch;
  LaunchFacts launch;  // null for a copy
  KernelId kernel = KernelId::none;
  Address caller{};
  std::optional<Direction> direction;  // of a copy, whose source is the last of the buffers
  bool has_gaps = false;               // the copy leaves out bytes between its rows
  bool complete = false;               // the launch can write nothing but these buffers
  int device = -1;
  bool work_beside = false;  // another stream may have been running
  std::vector<BufferResult> buffers;
  std::vector<BufferResult> slices;  // of those buffers
  Range copied_from, copied_to;      // by a copy on the device
};

}  // namespace cuaudit::state
