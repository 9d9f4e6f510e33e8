// Which launches are worth tracing, and what a trace must know of the process.
#pragma once

#include "core/state/state.h"

namespace cuaudit::state {

enum class TraceNeed : std::uint8_t {
  none,
  repeat,  // like launches have doubled in number since one was traced
  early,   // one of the first few like launches
  first,   // of its kernel, call site and shape, or on a new occasion
};

TraceNeed trace_need(const State& state, const Call& call, const Launch& launch);

// What may make a like launch go wrong: the arguments whose buffers nothing has written, and in the lowest bit a kernel
// of another stream that has one of its buffers and is not ordered with it.
std::uint64_t occasion_of(const State& state, const Call& call, std::span<const BoundArgument> pointers);

// A buffer, or the part of one from a pointer argument up to the next.
struct TracedRegion {
  Range range;
  Range buffer;
  Bytes padding = 0;
  Range unwritten;  // nothing can have written it
  bool poisoned = false;
  bool given = false;          // the launch has a pointer into the buffer
  bool reachable = false;      // it is given, or the kernel may find its address
  bool has_bounds = false;     // it was allocated alone, so the bytes around it are not its own
  bool is_unassigned = false;  // it is the header of a View, or lies between a pool's registered regions
};

// In order of address.
std::vector<TracedRegion> regions_for(const State& state, const Launch& launch);

}  // namespace cuaudit::state
