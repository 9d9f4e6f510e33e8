#include "core/state/ordering.h"

namespace cuaudit::state {

const OrderingCalls::Recording* OrderingCalls::find(Handle event) const {
  const auto found = events_.find(event);
  return found == events_.end() ? nullptr : &found->second;
}

void OrderingCalls::record(Handle event, const Call& call, Tick now) {
  Stream& stream = streams_.of(call);
  if (stream.capture == StreamId::none) streams_.enter(stream, now);
  unrecorded_.erase(event);
  events_[event] = {streams_.position_of(stream, Streams::horizon_of(call, now)), stream.capture};
}

// An event with no recording here may have one in a graph or another process, so it may stand for any work.
void OrderingCalls::stream_waits(Handle event, const Call& call, Tick now) {
  Stream& stream = streams_.of(call);
  const Recording* recording = find(event);
  if (recording != nullptr && streams_.is_capture(recording->capture))
    return streams_.join_capture(stream, recording->capture);
  if (stream.capture != StreamId::none) return;
  streams_.enter(stream, now);
  if (recording != nullptr && recording->capture == StreamId::none) return streams_.follow(stream, recording->position);
  if (unrecorded_.contains(event)) return;
  stream.clock.may_follow_all = now;
  // That work may write host memory which this stream goes on to read.
  streams_.mark(stream, Queued::host_blocking, now);
}

void OrderingCalls::host_waits(Handle event, Tick now, bool certain) {
  if (unrecorded_.contains(event)) return;
  const Recording* recording = find(event);
  if (recording != nullptr && recording->capture == StreamId::none) {
    const Position& position = recording->position;
    return streams_.wait_for(position.epoch, position.clock, certain ? position.horizon : 0);
  }
  Clock anything;
  anything.may_follow_all = now;
  streams_.wait_for({}, anything, 0);
}

void OrderingCalls::queue_blocking_work(Queued what, const Call& call, Tick now) {
  Stream& stream = streams_.of(call);
  if (stream.capture != StreamId::none) return;
  streams_.enter(stream, now);
  for (const Queued kind : {what, Queued::work, Queued::host_blocking}) streams_.mark(stream, kind, now);
  if (what == Queued::value_wait) streams_.mark(stream, Queued::unbounded_write, now);
  streams_.may_have_waited_for(stream);
}

void OrderingCalls::forget_unrecorded_events() {
  if (!unrecorded_.empty()) unrecorded_ = {};
}

void OrderingCalls::apply(const Order& order, const Call& call, Tick now) {
  switch (order.ordering) {
    case Ordering::create_blocking_stream:
      streams_.of(call).kind = Stream::Kind::blocking;
      return;
    case Ordering::create_non_blocking_stream:
      streams_.of(call).kind = Stream::Kind::non_blocking;
      return;
    case Ordering::destroy_stream:
      return streams_.destroy(streams_.of(call));
    case Ordering::begin_capture: {
      Stream& stream = streams_.of(call);
      stream.capturing_thread = call.thread;
      return streams_.join_capture(stream, stream.id);
    }
    case Ordering::end_capture:
      return streams_.end_capture(streams_.of(call).id);
    case Ordering::record_event:
      return record(order.event, call, now);
    case Ordering::create_event:
      events_.erase(order.event);
      unrecorded_.insert(order.event);
      return;
    case Ordering::record_event_unseen:
    case Ordering::destroy_event:
      events_.erase(order.event);
      unrecorded_.erase(order.event);
      return;
    // All that the context does from now on follows the event, as if the host had waited for it.
    case Ordering::context_waits_for_event:
      return host_waits(order.event, now, false);
    case Ordering::create_context:
      return;
    case Ordering::create_green_context:
      return streams_.add_green_context(order.event);
    case Ordering::stream_waits_for_event:
      return stream_waits(order.event, call, now);
    case Ordering::wait_for_event:
      return host_waits(order.event, now, true);
    case Ordering::wait_for_stream: {
      // A wait queues nothing, so it need not cover what the legacy stream would order before new work.
      const Stream& stream = streams_.of(call);
      streams_.may_have_waited_implicitly(stream);
      return streams_.wait_for(stream, call.entered);
    }
    case Ordering::wait_for_context:
      return streams_.wait_for_context(call.context, call.entered);
    case Ordering::host_function:
      return queue_blocking_work(Queued::host_function, call, now);
    case Ordering::signal:
      return queue_blocking_work(Queued::value_wait, call, now);
  }
}

}  // namespace cuaudit::state
