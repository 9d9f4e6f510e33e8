// What the tracker does for every call, and the steps that its other files share.
#include "core/state/tracker.h"
#include <utility>

namespace cuaudit::state {

void Tracker::apply(const Call& call) {
  state_.now++;
  state_.streams.begin_call();
  const bool faulting_launch = is_sticky(call.status) && is_faulting_launch(call);
  ran_ = call.succeeded() || faulting_launch;
  if (call.succeeded() && call.context != Handle{} && std::exchange(known_context_, call.context) != call.context) {
    state_.contexts[call.context].device = call.device;
  }
  if (!ran_) {
    if (is_sticky(call.status)) detect_fault(call, call.status, false);
    observer_.on_failure();
  }
  std::visit([&](const auto& operation) { apply(call, operation); }, call.operation);
  if (faulting_launch) detect_fault(call, call.status, true);
  counters_.count_call(call, ran_);
  if (running_) update_running();
}

Stream* Tracker::enter(const Call& call) {
  Stream& stream = state_.streams.of(call);
  if (!ran_) return &stream;
  if (stream.capture != StreamId::none) return nullptr;
  state_.streams.enter(stream, state_.now);
  return &stream;
}

void Tracker::apply(const Call& call, const Order& order) {
  // A capture is over even if ending it fails.
  if (!call.succeeded() && order.ordering != Ordering::end_capture) return;
  // Without CUPTI, the driver API could record the event unseen.
  const bool unseen = order.ordering == Ordering::create_event && !state_.conditions.sees_driver;
  ordering_.apply(unseen ? Order{Ordering::record_event_unseen, order.event} : order, call, state_.now);
  if (order.ordering == Ordering::signal) state_.last_unbounded_write = state_.now;
  if (order.ordering == Ordering::create_context) state_.created_contexts.insert(order.event);
}

void Tracker::apply(const Call& call, const EnablePeer& /*peer*/) {
  state_.peers_enabled |= call.succeeded() || call.status == Status::peer_already_enabled;
}

Step Tracker::step_of(const Call& call, const Stream* stream, Action action, KernelId kernel) const {
  return {.action = action,
          .verdict = ran_ ? Verdict::unfinished : Verdict::failed,
          .site = call.site,
          .stream = stream != nullptr ? raw(stream->id) : 0,
          .kernel = kernel,
          .count = 1,
          .first = state_.now,
          .last = state_.now};
}

void Tracker::add_step(const Call& call, const Stream* stream, Buffer& buffer, Action action, Range range) {
  Step step = step_of(call, stream, action);
  step.offset = range.begin - buffer.range().begin;
  step.bytes = range.size;
  histories_.add(buffer, step);
}

void Tracker::add_access(const Call& call, const Stream& stream, Buffer& buffer, Access access) {
  stamp(access, call, stream);
  if (access.by == Accessor::kernel && !buffer.accesses.only_kernels()) {
    for (const Access& earlier : buffer.accesses) {
      if (earlier.by == Accessor::copy && earlier.epoch.stream == stream.id &&
          earlier.range.begin == access.range.begin)
        access.slice_end = earlier.range.end();
    }
  }
  state_.copies.note_access(buffer, access, call, stream, state_.streams);
  buffer.accesses.add(access, state_.streams, stream);
}

}  // namespace cuaudit::state
