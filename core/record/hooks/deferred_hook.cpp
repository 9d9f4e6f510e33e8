#include "core/record/hooks/deferred_hook.h"

#include "core/probe/probes.h"

namespace cuaudit::record {
namespace {

using Decision = DeferredProbes::Decision;
using Action = Decision::Action;

bool queues_work(const Call& call) {
  return is_any<Copy, CopyBatch, Fill>(call.operation) || (call.is_async() && !is_any<Allocate>(call.operation));
}

Decision after_the_work(const DeferredProbe::Place& place) {
  return {Action::queue, probe::placement_apart(*place.scratch), legacy_stream};
}

Decision decide_before(const Session& session, const state::State& state, const Call& call,
                       const DeferredProbe::Place& place) {
  if (const auto* reset = std::get_if<Reset>(&call.operation))
    return {reset->ends(place.stream.context, place.stream.device) ? Action::drop : Action::keep};
  const state::Stream* stream = state.streams.find(place.epoch.stream);
  if (stream == nullptr || state.streams.is_done(place.epoch)) return after_the_work(place);

  const auto* release = std::get_if<Release>(&call.operation);
  const state::Buffer* freed = release != nullptr ? state.buffers.live_at(release->range.begin) : nullptr;
  const bool frees_its_buffer = freed != nullptr && std::ranges::any_of(place.buffers, [&](Address each) {
                                  return freed->with_header().contains(each);
                                });
  const bool is_behind = queues_work(call) && state.streams.is_ahead(*stream, call);
  if (!is_behind && !frees_its_buffer) return {};
  const state::StreamHazards hazards = state::stream_hazards(state, call);
  if (hazards.capturing && !frees_its_buffer) return {};

  const auto* launch = std::get_if<Launch>(&call.operation);
  const bool has_handle =
      !stream->destroyed && (place.stream.stream != per_thread_stream || place.stream.thread == call.thread);
  // Only a blocking free of memory that is no pool's waits for the device.
  const bool free_waits = frees_its_buffer && !call.is_async() && freed->kind() != AllocationKind::pooled && has_handle;
  if ((launch != nullptr && launch->overlaps_previous) || (!is_behind && !free_waits)) return {Action::drop};
  const bool is_alone =
      place.is_summary && is_behind && place.stream == StreamKey::of(call) && session.has_sole_stream(hazards);
  return {Action::queue, probe::placement_for(is_alone || session.nothing_can_overtake(call, hazards), *place.scratch),
          has_handle ? place.stream.stream : call.stream};
}

}  // namespace

DeferredProbe::Place place_behind(Session& session, CallFrame& frame, std::shared_ptr<probe::Scratch> scratch) {
  const Call& call = frame.call();
  const state::StreamId stream = session.query([&](const state::State& state) {
    const state::Stream* found = state.streams.find(call);
    return found != nullptr ? found->id : state::StreamId::none;
  });
  return {StreamKey::of(call), {stream, frame.tick}, std::move(scratch)};
}

void DeferredHook::before(CallFrame& frame) {
  const Call& call = frame.call();
  if (queues_work(call)) {
    session_.late_uploads.before_work(call);
  } else if (const auto* order = frame.operation<Order>(); order != nullptr && order->is_wait()) {
    session_.late_uploads.before_wait();
  } else {
    session_.late_uploads.before_other_call();
  }
  if (info(call.api).has(trait::decode_on_exit)) return;
  if (const auto* release = frame.operation<Release>()) {
    const Address begin = session_.query([&](const state::State& state) {
      const state::Buffer* buffer = state.buffers.live_at(release->range.begin);
      return buffer != nullptr ? buffer->range().begin : release->range.begin;
    });
    session_.free_blocker.begin_free(*(freeing_ = begin));
  }
  session_.poisoner.await();
  if (probe::GateThread& gates = probe::probes().gates; !gates.is_asleep() && queues_work(call))
    gates.note_stream(as_pointer<CUstream>(call.stream));
  const auto decide = [&](const DeferredProbe::Place& place) {
    return session_.query([&](const state::State& state) { return decide_before(session_, state, call, place); });
  };
  session_.deferred.settle(DeferredProbes::Decide(decide));
  if (!session_.options.deep) return;
  if (is_launch(call.operation)) session_.sole_stream.await(StreamKey::of(call));
  if (const auto* reset = frame.operation<Reset>()) session_.sole_stream.forget(*reset);
}

void DeferredHook::recorded(CallFrame& frame) {
  if (freeing_) session_.free_blocker.end_free(*std::exchange(freeing_, std::nullopt));
  const Call& call = frame.call();
  if (is_sticky(call.status)) return session_.deferred.drop_all();
  if (call.is_async() || !is_any<Order, Release>(call.operation)) return;
  const auto decide = [&](const DeferredProbe::Place& place) {
    const bool ended = session_.query([&](const state::State& state) { return state.streams.is_done(place.epoch); });
    return ended ? after_the_work(place) : Decision{};
  };
  session_.deferred.settle(DeferredProbes::Decide(decide));
}

}  // namespace cuaudit::record
