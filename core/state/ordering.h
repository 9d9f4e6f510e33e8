// Applies the calls that only order work: streams, events, waits and captures.
#pragma once

#include <unordered_map>

#include <unordered_set>
#include "core/state/streams.h"

namespace cuaudit::state {

class OrderingCalls {
 public:
  explicit OrderingCalls(Streams& streams) : streams_(streams) {}

  void apply(const Order& order, const Call& call, Tick now);

  // Work that is not understood may have recorded them.
  void forget_unrecorded_events();

 private:
  struct Recording {
    Position position;
    StreamId capture = StreamId::none;
  };

  void record(Handle event, const Call& call, Tick now);
  void stream_waits(Handle event, const Call& call, Tick now);
  void host_waits(Handle event, Tick now, bool certain);
  void queue_blocking_work(Queued what, const Call& call, Tick now);
  [[nodiscard]] const Recording* find(Handle event) const;

  Streams& streams_;
  std::unordered_map<Handle, Recording> events_;
  std::unordered_set<Handle> unrecorded_;  // these stand for no work
};

}  // namespace cuaudit::state
