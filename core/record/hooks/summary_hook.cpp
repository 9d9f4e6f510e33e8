#include "core/record/hooks/summary_hook.h"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "core/probe/driver/pointers.h"
#include "core/state/hazards.h"
#include "core/state/watches.h"

namespace cuaudit::record {
namespace {

// Without --deep only a line's first launches are watched, and only so many in a process.
constexpr int launches_per_process = 512;

}  // namespace

bool is_deep_kernel(const Options& options, std::string_view kernel) {
  return options.kernel.empty() || fnmatch(('*' + options.kernel + '*').c_str(), std::string(kernel).c_str(), 0) == 0;
}

bool SummaryHook::is_chosen(const Call& call, const Launch& launch) {
  const Options& options = session_.options;
  if (options.deep && !is_deep_kernel(options, launch.kernel)) return false;
  if (!options.kernel.empty() && !std::exchange(has_matched_, true)) session_.note_match(options.inject.size());
  if (options.deep || !launch.arguments_known) return launch.arguments_known;
  return launches_.take(call.site) && session_.watched_launches.load(std::memory_order_relaxed) < launches_per_process;
}

void SummaryHook::queue(const Call& call, bool after) {
  const auto free_a_block = [&] { return session_.pending.finish_oldest(StreamKey::of(call), false); };
  check_->queue(call.watches, after, FunctionRef<bool()>(free_a_block));
}

void SummaryHook::start(Call& call) {
  const probe::Driver* driver = probe::driver();
  auto* stream = as_pointer<CUstream>(call.stream);
  if (driver == nullptr || check_ != nullptr || call.context == Handle{}) return;
  state::StreamHazards hazards;
  state::ScanPlan plan;
  const auto make_plan = [&] {
    plan = session_.query([&](const state::State& state) {
      hazards = state::stream_hazards(state, call);
      return state::plan_watches(state, call);
    });
    return std::move(plan.watches);
  };
  call.watches = session_.leases.take(FunctionRef<std::vector<Watch>()>(make_plan));
  skipped_ = plan.skipped;
  skipped_buffer_ = plan.skipped_buffer;
  if (call.watches.empty()) return;
  const auto scratch = probe::is_live(*driver, stream) ? probe::Scratch::current(!hazards.kernels_pending) : nullptr;
  const auto is_managed = [&](const Watch& watch) {
    return probe::locate(watch.buffer).pointer.memory == Memory::managed;
  };
  const bool usable = scratch != nullptr && scratch->kernel() != nullptr &&
                      (!session_.options.deep || scratch->deep.prepare(*driver, *scratch)) &&
                      (scratch->shares_managed_memory || std::ranges::none_of(call.watches, is_managed));
  if (!usable || !session_.pending.make_room(StreamKey::of(call), hazards.may_be_gated)) {
    session_.leases.give_back(std::exchange(call.watches, {}));
    skipped_ = usable ? "the stream made no progress in time" : "cuaudit could run no kernel of its own";
    return;
  }
  session_.watched_launches.fetch_add(session_.options.deep ? 0 : 1, std::memory_order_relaxed);
  check_ =
      std::make_unique<probe::SummaryCheck>(scratch, stream, session_.options.deep && !session_.options.log.empty());
  queue(call, false);
}

void SummaryHook::before(CallFrame& frame) {
  Call& call = frame.call();
  if (const auto* release = frame.operation<Release>()) session_.leases.begin_free(*(freeing_ = release->range.begin));
  const auto* launch = frame.operation<Launch>();
  const bool deep = session_.options.deep && !frame.captured && is_any<Copy, GraphLaunch>(call.operation);
  if (deep || (launch != nullptr && is_chosen(call, *launch))) start(call);
}

void SummaryHook::nested(CallFrame& frame, const decode::Request& inner) {
  const auto* launch = frame.operation<Launch>();
  if (launch != nullptr && is_any<Launch>(inner.call.operation) && is_chosen(frame.call(), *launch))
    start(frame.call());
}

void SummaryHook::count_skipped(const Call& call) {
  const char* skipped = std::exchange(skipped_, nullptr);
  const char* skipped_buffer = std::exchange(skipped_buffer_, nullptr);
  if (!session_.options.deep || !call.succeeded()) return;
  if (skipped != nullptr) {
    session_.feed(
        Unchecked{is_launch(call.operation) ? Omission::skipped_launches : Omission::skipped_buffers, skipped});
  } else if (skipped_buffer != nullptr) {
    session_.feed(Unchecked{Omission::skipped_buffers, skipped_buffer});
  }
}

void SummaryHook::after(CallFrame& frame) {
  count_skipped(frame.call());
  if (check_ == nullptr) return;
  if (frame.call().succeeded()) queue(frame.call(), true);
  session_.leases.give_back(frame.call().watches);
}

void SummaryHook::recorded(CallFrame& frame) {
  if (freeing_) session_.leases.end_free(*std::exchange(freeing_, std::nullopt));
  if (check_ == nullptr) return;
  const Call& call = frame.call();
  check_->deliver_to([&session = session_, tick = frame.tick](std::vector<Reading> readings, bool whole) {
    if (!whole && session.options.deep)
      session.feed(Unchecked{Omission::skipped_buffers, "a summary could not be taken in time"});
    session.feed(Readings{tick, std::move(readings)});
  });
  session_.pending.add(StreamKey::of(call), std::move(check_));
  if (!call.is_async()) session_.pending.collect_all();
}

}  // namespace cuaudit::record
