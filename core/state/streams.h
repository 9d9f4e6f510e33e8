// Happens-before among streams, events and the host.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "core/model/event.h"

namespace cuaudit::state {

enum class StreamId : std::uint32_t { none };

// One piece of queued work.
struct Epoch {
  StreamId stream{};
  Tick tick = 0;
};

// The latest work of other streams that is known to come earlier.
using Clock = std::vector<Epoch>;

struct Stream {
  enum class Kind : std::uint8_t { legacy, blocking, non_blocking };

  StreamId id{};
  Kind kind = Kind::blocking;
  Handle context{};
  Clock clock;
  StreamId capture = StreamId::none;  // the stream that began the capture which this one is part of
  bool destroyed = false;

  Tick last = 0;
  Tick last_kernel = 0;
  Tick last_unbounded = 0;  // work that may write any buffer
  Tick last_host_function = 0;
  Tick last_signal = 0;         // work that waits for a value in memory
  Tick last_host_blocking = 0;  // work that may write host memory, or hold the stream until the host says so
  Tick done = 0;                // the host has certainly waited for all work up to here
  Tick seen = 0;                // the host may have: a callback or a flag can tell it without any call
};

// All host threads are taken as one: what any has waited for, all have. That can hide a race but never invents one.
class Streams {
 public:
  // The call's stream, with the legacy stream's implicit ordering applied.
  Stream& enter(const Call& call);
  Epoch queue(Stream& stream, Tick now);
  void apply(const Order& order, const Call& call, Tick now);

  // Another thread may queue work during a wait, so a wait is certain only of work up to its `horizon`.
  static Tick horizon_of(const Call& call, Tick now) { return call.entered + 1 == now ? now : call.entered; }
  void wait_for(const Stream& stream, Tick horizon);
  void may_have_waited_for(const Stream& stream);
  void may_have_waited_for(Epoch epoch) { advance(epoch, 0); }
  void wait_for_context(Handle context, Tick horizon);
  void forget_context(Handle context);

  [[nodiscard]] bool is_done(Epoch epoch) const;
  [[nodiscard]] bool may_be_seen(Epoch epoch) const;
  // Whether the work certainly ends before anything that is queued on `later` now.
  [[nodiscard]] bool certainly_precedes(Epoch epoch, const Stream& later) const;
  [[nodiscard]] bool may_precede(Epoch epoch, const Stream& later) const;

  // Whether work of the given sort may run beside what is queued on `stream` now.
  [[nodiscard]] bool concurrent(Tick Stream::*sort, const Stream& stream) const;
  [[nodiscard]] bool pending(Tick Stream::*sort) const;
  // Whether work of that sort was queued after `epoch` on a stream that does not follow it.
  [[nodiscard]] bool queued_beside(Tick Stream::*sort, Epoch epoch) const;

 private:
  using Key = std::tuple<Handle, Handle, std::uint32_t>;  // stream; context and thread where they tell streams apart
  struct Recording {
    Clock clock;
    Tick horizon = 0;
    StreamId capture = StreamId::none;
  };

  static Key key_of(const Call& call);
  Stream& find_or_add(const Call& call);
  [[nodiscard]] const Stream* find(StreamId id) const;
  void join(Stream& stream, const Clock& clock) const;
  void join(Stream& stream, const Stream& earlier) const;
  void join_all(Stream& stream) const;
  void advance(Epoch epoch, Tick horizon);
  void apply_event(const Order& order, const Call& call);
  void tidy();

  std::map<Key, Stream*> by_key_;
  std::unordered_map<StreamId, Stream> streams_;
  std::vector<Stream*> busy_;  // those with work that is not done
  std::unordered_map<Handle, Recording> events_;
  std::uint32_t count_ = 0;
};

}  // namespace cuaudit::state
