#include "core/record/hooks/breadcrumb_hook.h"

#include <utility>
#include "core/state/hazards.h"

namespace cuaudit::record {
namespace {

bool waits_for_gpu(const Call& call) {
  const auto* order = std::get_if<Order>(&call.operation);
  if (order == nullptr) return is_any<Release>(call.operation) && !call.is_async();
  return order->is_wait();
}

bool may_be_new_fault(const state::State& state, Handle context) {
  const auto known = state.contexts.find(context);
  return known != state.contexts.end() ? !known->second.faulted : !state.has_faulted;
}

std::optional<probe::Breadcrumbs::Launch> queued_launch(const state::State& state, const Call& call, Tick tick) {
  const state::Streams& streams = state.streams;
  const state::Stream* stream = streams.find(call);
  if (stream == nullptr || stream->capture != state::StreamId::none || state.conditions.launch_blocking ||
      tick <= stream->done || tick > stream->last(state::Queued::anything))
    return std::nullopt;
  return {{tick, call.thread, stream->id, as_pointer<CUstream>(call.stream), state::may_be_gated(state)}};
}

}  // namespace

// A word that is written behind a kernel holds up every stream that shares the hardware queue until that kernel ends.
// The program's next work in the stream does that too.
void BreadcrumbHook::before(CallFrame& frame) {
  const Call& call = frame.call();
  waiting_ = waits_for_gpu(call);
  if (waiting_) session_.stalls.begin_wait();
  launching_ = is_launch(call.operation);
  if (launching_) in_progress(call).fetch_add(1, std::memory_order_relaxed);
  if (!launching_ && !is_any<Copy, CopyBatch, Fill>(call.operation)) return;
  const Tick previous = std::exchange(unmarked_launch(call), 0);
  const auto* launch = frame.operation<Launch>();
  if (previous == 0 || (launch != nullptr && launch->overlaps_previous)) return;
  if (!session_.breadcrumbs.within_budget(session_.options.deep)) return;
  if (const auto queued =
          session_.query([&](const state::State& state) { return queued_launch(state, call, previous); }))
    session_.breadcrumbs.queue_behind(*queued);
}

void BreadcrumbHook::after(CallFrame& frame) {
  const Call& call = frame.call();
  if (std::exchange(waiting_, false)) session_.stalls.end_wait(call.status == Status::not_ready);
  if (call.succeeded() || !is_sticky(call.status)) return;
  if (!session_.query([&](const state::State& state) { return may_be_new_fault(state, call.context); })) return;
  unsigned launching = 0;
  for (const auto& each : session_.launches_in_progress) launching += each.count;
  const bool others_launching = launching > (launching_ ? 1U : 0U);
  session_.feed(Progress{Progress::Occasion::fault, session_.breadcrumbs.read(), others_launching});
}

void BreadcrumbHook::recorded(CallFrame& frame) {
  if (!std::exchange(launching_, false)) return;
  in_progress(frame.call()).fetch_sub(1, std::memory_order_relaxed);
  const Call& call = frame.call();
  if (!call.succeeded()) return;
  session_.stalls.start();
  unmarked_launch(call) = frame.tick;
}

}  // namespace cuaudit::record
