// The tracker's handling of kernels that fault or do not end.
#include <algorithm>
#include <utility>

#include "core/state/tracker.h"

namespace cuaudit::state {

bool Tracker::is_faulting_launch(const Call& call) const {
  if (!state_.conditions.launch_blocking || !is_launch(call.operation)) return false;
  const auto context = state_.contexts.find(call.context);
  if (context == state_.contexts.end()) return !state_.has_faulted;
  // A fault in another context of the same GPU fails this launch before it starts.
  return std::ranges::none_of(state_.contexts, [&](const auto& entry) {
    return entry.second.faulted && entry.second.device == context->second.device;
  });
}

// Every context of a GPU returns the error of a fault in any of them. So the error is a new fault only if there was
// none before, or if a launch was accepted since in a context that had not returned it.
void Tracker::detect_fault(const Call& call, Status status, bool shown_by_launch) {
  const Progress progress = std::exchange(at_fault_, {});
  const auto context = state_.contexts.find(call.context);
  if (context != state_.contexts.end() && std::exchange(context->second.faulted, true)) return;
  if (context == state_.contexts.end() && state_.has_faulted) return;

  int device = call.device;
  Fault fault{status, state_.launches.unfinished(device, progress.breadcrumbs, state_.streams)};
  if (fault.launches.started.empty()) {
    if (state_.has_faulted) return;
    fault.launches = state_.launches.unfinished(device = -1, progress.breadcrumbs, state_.streams);
  }
  fault.unseen_work = !state_.conditions.sees_driver || fault.launches.forgotten || progress.launch_in_progress;
  fault.shown_by_launch = shown_by_launch;
  observer_.on_fault(fault);

  const std::uint64_t started = fault.launches.started.size();
  counters_.count_fault(fault.launches.not_started, started - std::min<std::uint64_t>(started, 1));
  state_.launches.forget(device);
  state_.has_faulted = true;
}

void Tracker::apply(const Progress& progress) {
  if (progress.occasion == Progress::Occasion::fault) {
    at_fault_ = progress;
    return;
  }
  RunningLaunches running;
  running_.reset();
  if (progress.occasion == Progress::Occasion::stalled) {
    const Unfinished unfinished = state_.launches.unfinished(-1, progress.breadcrumbs, state_.streams);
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
}

void Tracker::update_running() {
  if (!running_ || !state_.streams.is_done(*running_)) return;
  running_.reset();
  sink_.put(RunningLaunches{});
}

}  // namespace cuaudit::state
