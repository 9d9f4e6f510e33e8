// All that the audit knows of a process. Only the tracker changes it; rules and probes read it.
#pragma once

#include <unordered_map>

#include <unordered_set>
#include "core/state/buffers.h"
#include "core/state/copies.h"
#include "core/state/footprints.h"
#include "core/state/graphs.h"
#include "core/state/kernels.h"
#include "core/state/launches.h"
#include "core/state/streams.h"

namespace cuaudit::state {

struct Context {
  int device = -1;
  bool faulted = false;   // every call in it fails until it is reset
  bool exported = false;  // an adapter may write any of its buffers
};

struct State {
  static constexpr std::size_t escaped_limit = 24;

  explicit State(RecordSink& sink) : kernels(sink) {}

  Conditions conditions;
  Tick now = 0;
  std::unordered_map<Handle, Context> contexts;  // those in which a call has succeeded
  std::unordered_set<Handle> created_contexts;   // those that are not primary
  Streams streams;
  Buffers buffers;
  PendingCopies copies;
  std::unordered_map<Handle, Graph> graphs;
  Kernels kernels;
  Launches launches;
  Footprints footprints;
  // Allocations that failed, and whose variable no later one has set.
  std::vector<FailedAllocation> failed_allocations;

  std::vector<Address> escaped;  // the first of the live buffers that are, as far as the limit
  bool symbol_holds_pointers = false;

  Bytes padding_cost = 0;  // of the live buffers
  Tick last_kernel = 0;
  Tick last_unbounded_write = 0;  // work that may have written any buffer
  Tick all_escaped = 0;           // more pointers were uploaded than could be followed
  Tick last_hidden_pointer = 0;   // a kernel was given pointers that may have gone unseen
  bool peers_enabled = false;
  bool has_faulted = false;
};

}  // namespace cuaudit::state
