#include "core/record/hooks/early_read_hook.h"

#include <unistd.h>

#include <utility>

#include "core/probe/launch/end_mark.h"
#include "core/record/guard.h"
#include "core/record/hooks/summary_hook.h"
#include "core/state/hazards.h"
#include "core/state/host_outputs.h"

namespace cuaudit::record {
namespace {

bool polls(const Call& call) {
  return call.api == Api::api_cudaStreamQuery || call.api == Api::api_cudaEventQuery ||
         call.api == Api::api_cuStreamQuery || call.api == Api::api_cuEventQuery;
}

// The runtime unmaps its memory in an exit handler. This registers one that runs before it.
void finish_at_exit(Session& session) {
  static Session& first = session;
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (!in_own_code && getpid() == first.pid) guarded([] { first.early_reads.finish(); });
  });
}

auto outputs_of(Session& session, const Call& call) {
  return session.query([&](const state::State& state) { return state::host_outputs(state, call); });
}

}  // namespace

// A launch's arguments are not known yet.
bool EarlyReadEndHook::only_queues(const Call& call) {
  if (const auto* order = std::get_if<Order>(&call.operation)) return order->ordering == Ordering::record_event;
  return is_any<Launch>(call.operation) || (is_any<Copy>(call.operation) && outputs_of(session_, call));
}

void EarlyReadEndHook::before(CallFrame& frame) {
  if (session_.early_reads.is_watching() && !polls(frame.call()) && !only_queues(frame.call()))
    session_.early_reads.finish();
}

void EarlyReadEndHook::after(CallFrame& frame) {
  if (session_.early_reads.is_watching() && polls(frame.call()) && frame.call().status != Status::not_ready)
    session_.early_reads.finish();
}

void EarlyReadStartHook::after(CallFrame& frame) {
  const Call& call = frame.call();
  const probe::Driver* driver = probe::driver();
  if (driver == nullptr || !call.succeeded() || !call.is_async() || !is_any<Launch, Copy>(call.operation)) return;
  const auto outputs = outputs_of(session_, call);
  if (!outputs) return session_.early_reads.finish();
  const auto* launch = frame.operation<Launch>();
  if (outputs->empty() || (launch != nullptr && !is_deep_kernel(session_.options, launch->kernel))) return;

  auto* stream = as_pointer<CUstream>(call.stream);
  const auto scratch = probe::is_live(*driver, stream) ? probe::Scratch::current(false) : nullptr;
  const bool gated = session_.query(state::may_be_gated);
  if (scratch == nullptr || !scratch->shares_managed_memory || !session_.pending.make_room(StreamKey::of(call), gated))
    return;
  auto mark = probe::EndMark::queue(*driver, scratch, stream);
  if (mark == nullptr) return;
  for (const state::HostOutput& output : *outputs) {
    outputs_.push_back({.range = output.range,
                        .pages = output.pages,
                        .element = output.element,
                        .wholly_written = launch == nullptr,
                        .queued = call.site,
                        .kernel = launch != nullptr ? launch->kernel : "",
                        .has_ended = mark->test()});
  }
  session_.pending.add(StreamKey::of(call), std::move(mark));
}

void EarlyReadStartHook::recorded(CallFrame& /*frame*/) {
  if (outputs_.empty()) return;
  finish_at_exit(session_);
  for (EarlyReads::Output& output : std::exchange(outputs_, {})) session_.early_reads.watch(std::move(output));
}

}  // namespace cuaudit::record
