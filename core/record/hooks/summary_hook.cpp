#include "core/record/hooks/summary_hook.h"

#include <algorithm>
#include <utility>

#include "core/record/hooks/deferred_hook.h"
#include "core/record/hooks/trace_hook.h"
#include "core/state/hazards.h"
#include "core/state/scan_plan.h"

namespace cuaudit::record {
namespace {

// Without --deep only a line's first launches are scanned, and only so many in a process.
constexpr int launches_per_process = 512;

void queue_summaries(Session& session, probe::SummaryCheck& check, bool after, StreamKey key,
                     probe::ProbeStream& stream) {
  const auto free_a_block = [&] { return session.pending.finish_oldest(key, false); };
  check.queue(after, stream, FunctionRef<bool()>(free_a_block));
}

class SummariesBehindLaunch final : public DeferredProbe {
 public:
  SummariesBehindLaunch(Place where, Session& session, std::unique_ptr<probe::SummaryCheck> check)
      : DeferredProbe(std::move(where)), session_(session), check_(std::move(check)) {}

  void queue(probe::ProbeStream& stream) override {
    queue_summaries(session_, *check_, true, place.stream, stream);
    if (stream.placement == probe::Placement::in_stream && session_.options.deep)
      session_.sole_stream.note(place.stream, place.scratch, check_->latest_has_run());
    probe::await_or_abandon(stream.gates_apart);
    drop();
  }
  // The summaries before the launch are still delivered.
  void drop() override { session_.pending.add(place.stream, std::move(check_)); }

 private:
  Session& session_;
  std::unique_ptr<probe::SummaryCheck> check_;
};

}  // namespace

bool SummaryHook::is_chosen(const Call& call, const Launch& launch) {
  const Options& options = session_.options;
  if (options.deep && !is_deep_kernel(options, launch.kernel)) return false;
  if (!options.kernel.empty() && !std::exchange(has_matched_, true)) session_.note_match(options.inject.size());
  if (options.deep || !launch.arguments_known) return launch.arguments_known;
  return launches_.take(call.call_path()) &&
         session_.scanned_launches.load(std::memory_order_relaxed) < launches_per_process;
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
      return state::plan_scans(state, call);
    });
    return std::move(plan.scans);
  };
  call.scans = session_.free_blocker.take(FunctionRef<std::vector<ScanRequest>()>(make_plan));
  skipped_ = plan.skipped;
  skipped_buffer_ = plan.skipped_buffer;
  lacks_footprint_ = plan.lacks_footprint;
  if (call.scans.empty()) return;
  const auto scratch = probe::is_live(*driver, stream) ? probe::Scratch::current(!hazards.kernels_pending) : nullptr;
  const bool usable = scratch != nullptr && scratch->kernel() != nullptr &&
                      (!session_.options.deep || scratch->deep.prepare(*driver, *scratch));
  if (!usable || !session_.pending.make_room(StreamKey::of(call), hazards.may_be_gated)) {
    session_.free_blocker.give_back(std::exchange(call.scans, {}));
    skipped_ = usable ? "the stream made no progress in time" : "cuaudit could run no kernel of its own";
    return;
  }
  session_.scanned_launches.fetch_add(session_.options.deep ? 0 : 1, std::memory_order_relaxed);
  check_ = std::make_unique<probe::SummaryCheck>(call.scans, session_.options.deep && !session_.options.log.empty());
  scratch_ = scratch;
  probe::ProbeStream before{scratch, stream,
                            probe::placement_for(session_.nothing_can_overtake(call, hazards), *scratch)};
  queue_summaries(session_, *check_, false, StreamKey::of(call), before);
}

void SummaryHook::before(CallFrame& frame) {
  Call& call = frame.call();
  const auto* launch = frame.operation<Launch>();
  const bool deep = session_.options.deep && !frame.captured && is_any<Copy, GraphLaunch>(call.operation);
  if (deep || (launch != nullptr && is_chosen(call, *launch))) start(call);
}

void SummaryHook::nested(CallFrame& frame, const decode::Request& inner) {
  const auto* launch = frame.operation<Launch>();
  if (launch != nullptr && is_any<Launch>(inner.call.operation) && is_chosen(frame.call(), *launch))
    start(frame.call());
}

void SummaryHook::count_skipped(CallFrame& frame) {
  const Call& call = frame.call();
  const char* skipped = std::exchange(skipped_, nullptr);
  const char* skipped_buffer = std::exchange(skipped_buffer_, nullptr);
  if (std::exchange(lacks_footprint_, false) && !frame.traced)
    skipped_buffer = "a buffer holds several types, as a pool does, and no like launch was traced";
  if (!session_.options.deep || !call.succeeded()) return;
  if (skipped != nullptr) {
    session_.feed(
        Unchecked{is_launch(call.operation) ? Omission::skipped_launches : Omission::skipped_buffers, skipped});
  } else if (skipped_buffer != nullptr) {
    session_.feed(Unchecked{Omission::skipped_buffers, skipped_buffer});
  }
}

void SummaryHook::recorded(CallFrame& frame) {
  count_skipped(frame);
  if (check_ == nullptr) return;
  Call& call = frame.call();
  const std::vector<ScanRequest> added = std::exchange(frame.added_scans, {});
  check_->add(added);
  call.scans.insert(call.scans.end(), added.begin(), added.end());
  check_->deliver_to([&session = session_, tick = frame.tick, ran = call.succeeded()](
                         std::vector<ScanResult> scan_results, bool whole) {
    session.poisoner.collect();
    if (!whole && ran && session.options.deep)
      session.feed(Unchecked{Omission::skipped_buffers, "a summary could not be taken in time"});
    session.feed(ScanResults{tick, std::move(scan_results)});
  });
  if (call.succeeded() && std::ranges::any_of(call.scans, &ScanRequest::read_after)) {
    DeferredProbe::Place place = place_behind(session_, frame, scratch_);
    place.is_summary = true;
    for (const ScanRequest& scan : call.scans) place.buffers.push_back(scan.buffer);
    session_.deferred.add(std::make_unique<SummariesBehindLaunch>(std::move(place), session_, std::move(check_)));
  } else {
    session_.pending.add(StreamKey::of(call), std::move(check_));
  }
  scratch_.reset();
  session_.free_blocker.give_back(call.scans);
  if (!call.is_async()) session_.pending.collect_all();
}

}  // namespace cuaudit::record
