#include "core/record/hooks/trace_hook.h"

#include <fnmatch.h>

#include <utility>

#include "core/model/libraries.h"
#include "core/probe/probes.h"
#include "core/record/isolation.h"

namespace cuaudit::record {
namespace {

constexpr std::chrono::milliseconds wait_for_other_threads{50};

// Copies and waits run no kernel of the program's, and can block for long.
bool must_not_overlap_trace(const Call& call) {
  if (const auto* order = std::get_if<Order>(&call.operation)) return !order->is_wait();
  return is_any<Launch, GraphLaunch, GraphBuild, Reset, Unload>(call.operation);
}

}  // namespace

bool is_deep_kernel(const Options& options, std::string_view kernel) {
  const auto matches = [&](std::string_view name) {
    return fnmatch(('*' + options.kernel + '*').c_str(), std::string(name).c_str(), 0) == 0;
  };
  return options.kernel.empty() || matches(kernel) || matches(current_label().text);
}

void TraceHook::share_lock() {
  while (!shared_.try_lock() && !is_disabled() && !shared_.try_lock_for(wait_for_other_threads)) {
  }
}

void TraceHook::close_open_trace(const Call& call) {
  if (!session_.tracer.is_open() || !exclusive_.try_lock()) return;
  session_.tracer.close_if_idle(call.thread);
  exclusive_.unlock();
}

TraceHook::Author TraceHook::author_of(const Call& call, const Launch& launch) {
  Author& known = authors_[raw(address_of(launch.kernel.data())) ^ std::uint64_t{raw(call.call_path())} << 48U];
  if (known == Author::unknown)
    known = is_pytorch_kernel(launch.kernel)          ? Author::pytorch
            : session_.sites.is_in_library(call.site) ? Author::nvidia
                                                      : Author::user;
  return known;
}

void TraceHook::choose(Call& call, Launch& launch, void* function) {
  if (!shared_.owns_lock() || function == nullptr || launch.grid.volume() == 0 || launch.block.volume() == 0) return;
  const Author author = author_of(call, launch);
  launch.in_library = author != Author::user;
  if (!is_deep_kernel(session_.options, launch.kernel) || waits_for_ranks(launch)) return;
  // NVIDIA's kernels are not judged, and their bulk copies would be missing from a footprint.
  if (author == Author::nvidia) return;
  Tracer& tracer = session_.tracer;
  if (const std::optional<Tracing> why = tracer.why_refused(launch)) {
    launch.tracing = *why;
    return;
  }
  const auto need = [&](const state::State& state) { return state::trace_need(state, call, launch); };
  if (session_.options.kernel.empty() && !tracer.can_afford(session_.query(need))) return;

  launch.tracing = Tracing::busy;
  if (tracer.is_open()) return;
  shared_.unlock();
  if (!exclusive_.try_lock_for(wait_for_other_threads)) return share_lock();
  launch.tracing = tracer.prepare(call, launch, function);
  awaits_start_ = launch.tracing == Tracing::traced;
  if (awaits_start_) return;
  exclusive_.unlock();
  share_lock();
}

void TraceHook::before(CallFrame& frame) {
  Call& call = frame.call();
  if (probe::probes().patcher == nullptr || !must_not_overlap_trace(call)) return;
  close_open_trace(call);
  share_lock();
  if (auto* launch = frame.operation<Launch>()) choose(call, *launch, frame.request.kernel.function);
}

void TraceHook::nested(CallFrame& frame, const decode::Request& inner) {
  auto* launch = frame.operation<Launch>();
  if (launch != nullptr && is_any<Launch>(inner.call.operation)) choose(frame.call(), *launch, inner.kernel.function);
}

void TraceHook::launch_starts(CallFrame& frame, const probe::StartingLaunch& starting) {
  if (std::exchange(awaits_start_, false)) frame.operation<Launch>()->tracing = session_.tracer.attach(starting);
}

void TraceHook::after(CallFrame& frame) {
  if (std::exchange(awaits_start_, false)) frame.operation<Launch>()->tracing = Tracing::refused;
  auto* build = frame.operation<GraphBuild>();
  if (build == nullptr) return;
  for (Launch& launch : build->launches) {
    if (is_deep_kernel(session_.options, launch.kernel)) launch.tracing = Tracing::captured;
  }
}

void TraceHook::recorded(CallFrame& frame) {
  const probe::Patcher* patcher = probe::probes().patcher;
  if (patcher == nullptr) return;
  const Call& call = frame.call();
  Tracer& tracer = session_.tracer;
  if (call.succeeded() && is_launch(call.operation) && (shared_.owns_lock() || exclusive_.owns_lock()))
    tracer.note_launch(frame.operation<Launch>());
  if (shared_.owns_lock()) shared_.unlock();
  if (exclusive_.owns_lock()) {
    frame.added_scans = tracer.finish(call, call.succeeded() ? frame.tick : 0);
    frame.traced = frame.operation<Launch>()->tracing == Tracing::traced && !tracer.is_open();
    return exclusive_.unlock();
  }
  if (const auto* reset = frame.operation<Reset>(); reset != nullptr && call.succeeded()) {
    const std::lock_guard guard(tracer.launching);
    tracer.forget(*reset);
  }
  if (!call.is_async()) close_open_trace(call);
  // Another thread's launch is recorded, and only then noted.
  const auto note_idle = [&](const state::State& state) {
    if (!state.streams.pending(state::Queued::work)) tracer.note_idle();
  };
  if (!call.is_async() && tracer.work_may_wait()) session_.query(note_idle);
  if (call.succeeded() && is_any<Allocate, Launch>(call.operation) && !patcher->is_called()) {
    probe::probes().patcher = nullptr;
    session_.note_cupti_unavailable("a profiler holds CUPTI");
  }
}

}  // namespace cuaudit::record
