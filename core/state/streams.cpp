#include "core/state/streams.h"

#include <algorithm>

namespace cuaudit::state {
namespace {

// Threads come and go without a word about their default streams, so idle ones are dropped past this many.
constexpr std::size_t stream_limit = 4096;

bool follows(const Stream& later, Epoch epoch) {
  return later.id == epoch.stream || std::any_of(later.clock.begin(), later.clock.end(), [&](Epoch known) {
           return known.stream == epoch.stream && known.tick >= epoch.tick;
         });
}

void merge(Clock& clock, Epoch epoch) {
  const auto known = std::find_if(clock.begin(), clock.end(), [&](Epoch each) { return each.stream == epoch.stream; });
  if (known == clock.end()) {
    clock.push_back(epoch);
  } else {
    known->tick = std::max(known->tick, epoch.tick);
  }
}

bool implicitly_ordered(const Stream& a, const Stream& b) {
  using Kind = Stream::Kind;
  return a.context == b.context && a.kind != b.kind && a.kind != Kind::non_blocking && b.kind != Kind::non_blocking;
}

}  // namespace

Streams::Key Streams::key_of(const Call& call) {
  if (call.stream == legacy_stream) return {call.stream, call.context, 0};
  if (call.stream == per_thread_stream) return {call.stream, call.context, call.thread};
  return {call.stream, {}, 0};
}

Stream& Streams::find_or_add(const Call& call) {
  if (const auto known = by_key_.find(key_of(call)); known != by_key_.end()) return *known->second;
  if (by_key_.size() >= stream_limit) {
    std::erase_if(by_key_, [&](const auto& entry) {
      const Stream& stream = *entry.second;
      return std::get<0>(entry.first) == per_thread_stream && stream.done >= stream.last &&
             streams_.erase(StreamId{stream.id});
    });
  }
  const StreamId id{++count_};
  const auto kind = call.stream == legacy_stream ? Stream::Kind::legacy : Stream::Kind::blocking;
  Stream& stream = streams_[id] = Stream{.id = id, .kind = kind, .context = call.context};
  by_key_[key_of(call)] = &stream;
  return stream;
}

const Stream* Streams::find(StreamId id) const {
  const auto found = streams_.find(id);
  return found == streams_.end() ? nullptr : &found->second;
}

void Streams::join(Stream& stream, const Clock& clock) const {
  for (const Epoch epoch : clock) {
    if (epoch.stream != stream.id) merge(stream.clock, epoch);
  }
  std::erase_if(stream.clock, [this](Epoch epoch) { return is_done(epoch); });
}

void Streams::join(Stream& stream, const Stream& earlier) const {
  if (follows(stream, {earlier.id, earlier.last})) return;
  merge(stream.clock, {earlier.id, earlier.last});
  join(stream, earlier.clock);
}

void Streams::join_all(Stream& stream) const {
  for (const Stream* other : busy_) join(stream, *other);
}

Stream& Streams::enter(const Call& call) {
  Stream& stream = find_or_add(call);
  for (const Stream* other : busy_) {
    if (implicitly_ordered(stream, *other)) join(stream, *other);
  }
  return stream;
}

Epoch Streams::queue(Stream& stream, Tick now) {
  if (std::find(busy_.begin(), busy_.end(), &stream) == busy_.end()) busy_.push_back(&stream);
  stream.last = now;
  return {stream.id, now};
}

void Streams::advance(Epoch epoch, Tick horizon) {
  const auto found = streams_.find(epoch.stream);
  if (found == streams_.end()) return;
  Stream& stream = found->second;
  stream.seen = std::max(stream.seen, epoch.tick);
  stream.done = std::max(stream.done, std::min(epoch.tick, horizon));
}

void Streams::tidy() {
  std::erase_if(busy_, [this](const Stream* stream) {
    if (stream->done < stream->last) return false;
    if (stream->destroyed) streams_.erase(StreamId{stream->id});
    return true;
  });
}

void Streams::wait_for(const Stream& stream, Tick horizon) {
  for (const Epoch epoch : stream.clock) advance(epoch, horizon);
  advance({stream.id, stream.last}, horizon);
  tidy();
}

void Streams::may_have_waited_for(const Stream& stream) {
  for (const Epoch epoch : stream.clock) advance(epoch, 0);
  advance({stream.id, stream.last}, 0);
}

void Streams::wait_for_context(Handle context, Tick horizon) {
  for (const Stream* stream : busy_) {
    if (stream->context != context && stream->context != Handle{} && context != Handle{}) continue;
    for (const Epoch epoch : stream->clock) advance(epoch, horizon);
    advance({stream->id, stream->last}, horizon);
  }
  tidy();
}

void Streams::forget_context(Handle context) {
  wait_for_context(context, UINT64_MAX);
  std::erase_if(by_key_, [&](const auto& entry) {
    return entry.second->context == context && streams_.erase(StreamId{entry.second->id});
  });
}

// An event with no recording here may have one in a graph or another process, so it may stand for any work.
void Streams::apply_event(const Order& order, const Call& call) {
  const auto found = events_.find(order.event);
  const Recording* recording = found == events_.end() ? nullptr : &found->second;
  const bool known = recording != nullptr && recording->capture == StreamId::none;
  if (order.ordering == Ordering::wait_for_event) {
    if (known) {
      for (const Epoch epoch : recording->clock) advance(epoch, recording->horizon);
      tidy();
    } else {
      for (Stream* stream : busy_) stream->seen = stream->last;
    }
    return;
  }
  Stream& stream = enter(call);
  const Stream* origin = recording != nullptr ? find(recording->capture) : nullptr;
  if (origin != nullptr && origin->capture == origin->id) {
    stream.capture = origin->id;
  } else if (known) {
    join(stream, recording->clock);
  } else {
    join_all(stream);
  }
}

void Streams::apply(const Order& order, const Call& call, Tick now) {
  switch (order.ordering) {
    case Ordering::create_blocking_stream:
    case Ordering::create_non_blocking_stream:
      find_or_add(call).kind =
          order.ordering == Ordering::create_blocking_stream ? Stream::Kind::blocking : Stream::Kind::non_blocking;
      break;
    case Ordering::destroy_stream: {
      Stream& stream = find_or_add(call);
      by_key_.erase(key_of(call));
      stream.destroyed = true;
      if (stream.done >= stream.last) streams_.erase(StreamId{stream.id});
      break;
    }
    case Ordering::begin_capture: {
      Stream& stream = find_or_add(call);
      stream.capture = stream.id;
      break;
    }
    case Ordering::end_capture: {
      const StreamId origin = find_or_add(call).id;
      for (auto& [id, stream] : streams_) {
        if (stream.capture == origin) stream.capture = StreamId::none;
      }
      break;
    }
    case Ordering::record_event: {
      const Stream& stream = enter(call);
      Recording& recording = events_[order.event];
      recording.capture = stream.capture;
      recording.horizon = call.entered;
      recording.clock = stream.clock;
      merge(recording.clock, {stream.id, stream.last});
      break;
    }
    case Ordering::destroy_event:
      events_.erase(order.event);
      break;
    case Ordering::stream_waits_for_event:
    case Ordering::wait_for_event:
      apply_event(order, call);
      break;
    case Ordering::wait_for_stream: {
      // A wait queues nothing, so it need not cover what the legacy stream would order before new work.
      const Stream& stream = find_or_add(call);
      for (const Stream* other : busy_) {
        if (implicitly_ordered(stream, *other)) may_have_waited_for(*other);
      }
      wait_for(stream, call.entered);
      break;
    }
    case Ordering::wait_for_context:
      wait_for_context(call.context, call.entered);
      break;
    case Ordering::host_function:
    case Ordering::signal: {
      Stream& stream = enter(call);
      if (stream.capture != StreamId::none) break;
      stream.last_host_blocking = queue(stream, now).tick;
      if (order.ordering == Ordering::signal) {
        stream.last_signal = stream.last_unbounded = now;
      } else {
        stream.last_host_function = now;
      }
      may_have_waited_for(stream);
      break;
    }
  }
}

bool Streams::is_done(Epoch epoch) const {
  const Stream* stream = find(epoch.stream);
  return stream == nullptr || epoch.tick <= stream->done;
}

bool Streams::may_be_seen(Epoch epoch) const {
  const Stream* stream = find(epoch.stream);
  return stream == nullptr || epoch.tick <= stream->seen;
}

bool Streams::certainly_precedes(Epoch epoch, const Stream& later) const {
  return follows(later, epoch) || is_done(epoch);
}

// A stream that waits for a value may be let through by any other work.
bool Streams::may_precede(Epoch epoch, const Stream& later) const {
  return follows(later, epoch) || may_be_seen(epoch) || later.last_signal > later.done;
}

bool Streams::concurrent(Tick Stream::*sort, const Stream& stream) const {
  return std::any_of(busy_.begin(), busy_.end(), [&](const Stream* other) {
    return other->*sort > other->done && !follows(stream, {other->id, other->*sort});
  });
}

bool Streams::pending(Tick Stream::*sort) const {
  return std::any_of(busy_.begin(), busy_.end(), [&](const Stream* stream) { return stream->*sort > stream->done; });
}

bool Streams::queued_beside(Tick Stream::*sort, Epoch epoch) const {
  return std::any_of(streams_.begin(), streams_.end(), [&](const auto& entry) {
    return entry.first != epoch.stream && entry.second.*sort > epoch.tick && !follows(entry.second, epoch);
  });
}

}  // namespace cuaudit::state
