// Happens-before among streams and the host.
#pragma once

#include <array>
#include <deque>
#include <list>
#include <unordered_map>
#include <vector>

#include "core/model/direct_mapped.h"
#include "core/model/event.h"
#include "core/state/clock.h"

namespace cuaudit::state {

// What is queued in a stream. One piece of work can be of several kinds.
enum class Queued : std::uint8_t {
  anything,  // records of events and waits for them too
  work,
  kernel,
  unbounded_write,  // may write any buffer
  host_function,
  value_wait,     // waits for a value in memory
  host_blocking,  // may write host memory, or hold the stream until the host lets it go on
};
inline constexpr std::size_t queued_kinds = 7;

struct Stream {
  enum class Kind : std::uint8_t { legacy, blocking, non_blocking };
  struct Key {
    Handle stream{};
    Handle context{};  // these two only where they tell streams apart
    std::uint32_t thread = 0;

    bool operator==(const Key&) const = default;
  };

  StreamId id{};
  Key key;
  Kind kind = Kind::blocking;
  Handle context{};
  int device = -1;
  Clock clock;
  StreamId capture = StreamId::none;   // the stream that began the capture which this one is part of
  std::uint32_t capturing_thread = 0;  // if it began a capture
  std::uint64_t largest_grid = 0;      // in blocks, among its pending kernels
  bool destroyed = false;
  bool ahead_of_legacy = false;  // has work that the legacy stream does not follow yet

  Tick done = 0;  // the host has certainly waited for all work up to here
  Tick seen = 0;  // the host may have: a callback or a flag can tell it without any call
  std::array<Tick, queued_kinds> ticks{};
  std::array<std::list<Stream*>::iterator, queued_kinds> entries{};  // valid while that kind is pending

  [[nodiscard]] Tick last(Queued what) const { return ticks[raw(what)]; }
  [[nodiscard]] bool has_pending(Queued what) const { return last(what) > done; }
  [[nodiscard]] Epoch position() const { return {id, last(Queued::anything)}; }
  [[nodiscard]] bool may_be_on(int other) const { return device < 0 || other < 0 || device == other; }
};

// What an event stands for: a position and all that precedes it.
struct Position {
  Epoch epoch;
  Clock clock;
  Tick horizon = 0;
};

// All host threads are taken as one: what any has waited for, all have. That can hide a race but never invents one.
class Streams {
 public:
  void begin_call() {
    newly_seen_.clear();
    all_newly_seen_ = false;
  }

  Stream& of(const Call& call);
  // The call takes its place in the stream, behind what the legacy stream's implicit order puts before it.
  void enter(Stream& stream, Tick now);
  void mark(Stream& stream, Queued what, Tick now);
  [[nodiscard]] Position position_of(Stream& stream, Tick horizon);
  void follow(Stream& stream, const Position& position);
  void follow_context(Stream& stream, Handle context);
  void mark_kernel(Stream& stream, std::uint64_t blocks, Tick now);

  // A wait for a primary context covers its green contexts. Whose they are is not known.
  void add_green_context(Handle context) { green_contexts_.push_back(context); }
  void destroy(Stream& stream);

  void join_capture(Stream& stream, StreamId origin);
  void end_capture(StreamId origin);
  [[nodiscard]] bool is_capture(StreamId origin) const;
  [[nodiscard]] bool is_capturing(std::uint32_t thread) const;
  [[nodiscard]] bool any_capture() const { return !capturing_.empty(); }

  // Another thread may queue work during a wait, so a wait is certain only of work up to its `horizon`.
  static Tick horizon_of(const Call& call, Tick now) { return call.overlapped(now) ? call.entered : now; }
  void wait_for(const Stream& stream, Tick horizon) { wait_for(stream.position(), stream.clock, horizon); }
  void wait_for(Epoch epoch, const Clock& clock, Tick horizon);
  void may_have_waited_for(const Stream& stream) { wait_for(stream, 0); }
  // For the work that the legacy stream's implicit order would put before the stream's next.
  void may_have_waited_implicitly(const Stream& stream);
  // No context means all of them.
  void wait_for_context(Handle context, Tick horizon);
  void forget_context(Handle context);

  // Null for a stream that has not been used yet.
  [[nodiscard]] const Stream* find(const Call& call) const;
  [[nodiscard]] const Stream* find(StreamId id) const;
  [[nodiscard]] bool is_done(Epoch epoch) const;
  [[nodiscard]] bool may_be_seen(Epoch epoch) const;
  // Whether the work certainly ends before anything that is queued on `later` now.
  [[nodiscard]] bool certainly_precedes(Epoch epoch, const Stream& later) const;
  [[nodiscard]] bool may_precede(Epoch epoch, const Stream& later) const;

  // What the current call has let the host see: more of these streams, or perhaps more of any.
  [[nodiscard]] std::span<const StreamId> newly_seen() const { return newly_seen_; }
  [[nodiscard]] bool all_may_be_seen() const { return all_newly_seen_; }

  [[nodiscard]] bool pending(Queued what) const { return !pending_[raw(what)].empty(); }
  [[nodiscard]] const std::list<Stream*>& with_pending(Queued what) const { return pending_[raw(what)]; }
  // Whether such work may run beside what the call queues.
  [[nodiscard]] bool concurrent(Queued what, const Call& call) const;
  // The same, on the call's own GPU.
  [[nodiscard]] bool concurrent_on_device(Queued what, const Call& call) const;

  // The most blocks that kernels may be running beside it.
  [[nodiscard]] std::uint64_t blocks_beside(const Call& call) const;

  // Whether such work is pending in the call's own stream, or in one that the implicit order puts before it.
  [[nodiscard]] bool ahead(Queued what, const Call& call) const;
  // The same for one stream.
  [[nodiscard]] bool is_ahead(const Stream& stream, const Call& call) const;
  // On the call's GPU.
  [[nodiscard]] bool has_kernel_of_other_context(const Call& call) const;
  // Whether such work was queued after `epoch` on a stream that does not follow it, on that device or on any.
  [[nodiscard]] bool queued_beside(Queued what, Epoch epoch, int device = -1) const;

  // Whether another stream, which is now gone, had work after `epoch`.
  [[nodiscard]] bool forgot_work_after(Epoch epoch) const {
    return forgotten_work_.tick > epoch.tick && forgotten_work_.stream != epoch.stream;
  }

 private:
  struct KeyHash {
    std::size_t operator()(const Stream::Key& key) const { return raw(key.stream) ^ raw(key.context) ^ key.thread; }
  };
  struct ImplicitOrder {
    StreamId legacy = StreamId::none;
    std::vector<StreamId> ahead_of_legacy;
  };

  Stream* edit(StreamId id) { return const_cast<Stream*>(find(id)); }
  [[nodiscard]] const Stream* legacy_of(Handle context) const;
  // Calls `stop` on each stream with such work that is not ordered before the call. True if it stopped or gave up.
  template <class Stop>
  bool search_unordered(Queued what, const Call& call, const Stop& stop) const;
  void join(Stream& stream, Stream& earlier);
  void advance(Epoch epoch, Tick horizon);
  void release_key(const Stream& stream);
  void erase(Stream& stream);
  void forget_idle_threads();

  std::unordered_map<Stream::Key, Stream*, KeyHash> by_key_;
  std::unordered_map<StreamId, Stream> streams_;
  mutable DirectMapped<const Stream*, 2048> recent_by_key_, recent_by_id_;
  std::array<std::list<Stream*>, queued_kinds> pending_;  // the stream with the latest such work first
  std::unordered_map<Handle, ImplicitOrder> contexts_;
  std::vector<StreamId> capturing_;
  std::vector<Handle> green_contexts_;
  std::deque<StreamId> destroyed_;
  std::size_t per_thread_count_ = 0;
  Tick all_seen_ = 0;
  Epoch forgotten_work_;
  std::vector<StreamId> newly_seen_;
  bool all_newly_seen_ = false;
  std::uint32_t count_ = 0;
};

}  // namespace cuaudit::state
