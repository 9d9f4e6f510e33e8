// The tracker's handling of kernels that fault or do not end.
#include <algorithm>
#include <utility>

#include "core/state/tracker.h"

namespace cuaudit::state {

bool Tracker::is_in_fault(const Call& call) const {
  if (!state_.has_faulted) return false;
  return !state_.contexts.contains(call.context) ||
         std::ranges::any_of(state_.contexts, [](const auto& entry) { return entry.second.faulted; });
}

bool Tracker::is_faulting_launch(const Call& call) const {
  return state_.conditions.launch_blocking && is_launch(call.operation) && !is_in_fault(call);
}

// After a fault, all work of the process returns its error, whatever the device. So the call that returns it says
// nothing of where the kernel ran, and until a reset a later error is the same fault.
void Tracker::detect_fault(const Call& call, Status status, bool shown_by_launch) {
  const Progress progress = std::exchange(at_fault_, {});
  const bool is_known = is_in_fault(call);
  if (const auto context = state_.contexts.find(call.context); context != state_.contexts.end())
    context->second.faulted = true;
  if (is_known) return;

  Fault fault{status, state_.launches.unfinished(progress.breadcrumbs, state_.streams)};
  if (fault.launches.started.empty() && state_.has_faulted) return;
  const auto traced = std::exchange(traced_fault_, std::nullopt);
  std::vector<Suspect>& suspects = fault.launches.started;
  const auto is_traced = [&](const Suspect& each) { return traced && each.launch.epoch.tick == traced->first; };
  // All earlier work of its GPU had ended when it was launched.
  if (const auto found = std::ranges::find_if(suspects, is_traced);
      traced && found != suspects.end() && traced->second) {
    if (status == Status::illegal_address || status == Status::misaligned_address) found->fault = traced->second;
    suspects = {*found};
  }
  fault.unseen_work = !state_.conditions.sees_driver || fault.launches.forgotten || progress.launch_in_progress;
  fault.shown_by_launch = shown_by_launch;
  observer_.on_fault(fault);

  const std::uint64_t started = fault.launches.started.size();
  counters_.count_fault(fault.launches.not_started, started - std::min<std::uint64_t>(started, 1));
  state_.launches.forget();
  state_.has_faulted = true;
}

void Tracker::apply(const Progress& progress) {
  if (progress.occasion == Progress::Occasion::fault) {
    at_fault_ = progress;
    return;
  }
  RunningLaunches running;
  running_.reset();
  Unfinished unfinished;
  if (progress.occasion == Progress::Occasion::stalled) {
    unfinished = state_.launches.unfinished(progress.breadcrumbs, state_.streams);
    const auto is_awaited = [&](const Suspect& suspect) {
      return std::ranges::count(progress.breadcrumbs, suspect.launch.epoch.tick, &Breadcrumb::next) != 0;
    };
    running.count = static_cast<std::uint32_t>(unfinished.started.size());
    running.queued = unfinished.not_started;
    running.certain = std::ranges::all_of(unfinished.started, is_awaited) ? 1 : 0;
    for (std::size_t i = 0; i < std::min(running.first.size(), unfinished.started.size()); i++) {
      const QueuedLaunch& launch = unfinished.started[i].launch;
      running.first.at(i) = {launch.site, launch.kernel, launch.number};
      if (i == 0) running_ = launch.epoch;
    }
  }
  sink_.put(running);
  observer_.on_stall(unfinished.started, progress.milliseconds);
}

void Tracker::update_running() {
  if (!running_ || !state_.streams.is_done(*running_)) return;
  running_.reset();
  sink_.put(RunningLaunches{});
}

}  // namespace cuaudit::state
