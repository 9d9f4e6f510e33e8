// Applies the calls that only order work: streams, events, waits and captures.
#pragma once

#include <unordered_map>

#include "core/state/streams.h"

namespace cuaudit::state {

class OrderingCalls {
 public:
  explicit OrderingCalls(Streams& streams) : streams_(streams) {}

  void apply(const Order& order, const Call& call, Tick now);

 private:
  struct Recording {
    Position position;
    StreamId capture = StreamId::none;
  };

  void record(Handle event, const Call& call, Tick now);
  void stream_waits(Handle event, const Call& call, Tick now);
  void host_waits(Handle event, Tick now);
  void queue_blocking_work(Queued what, const Call& call, Tick now);
  [[nodiscard]] const Recording* find(Handle event) const;

  Streams& streams_;
  std::unordered_map<Handle, Recording> events_;
};

}  // namespace cuaudit::state
