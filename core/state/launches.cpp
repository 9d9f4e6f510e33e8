#include "core/state/launches.h"

#include <algorithm>
#include <map>
#include <utility>

namespace cuaudit::state {
namespace {

bool is_on(const QueuedLaunch& launch, int device) {
  return device < 0 || launch.device < 0 || launch.device == device;
}

// Breadcrumbs by stream and thread. Two threads may queue a launch and its breadcrumb in any order with each other's,
// so a breadcrumb places only its own thread's launches.
class Trails {
 public:
  Trails(std::span<const Breadcrumb> breadcrumbs, const std::deque<QueuedLaunch>& launches) {
    const auto tick_of = [](const QueuedLaunch& launch) { return launch.epoch.tick; };
    for (const Breadcrumb& breadcrumb : breadcrumbs) {
      const Tick tick = breadcrumb.next != 0 ? breadcrumb.next : breadcrumb.finished;
      const auto launch = std::ranges::lower_bound(launches, tick, {}, tick_of);
      if (launch != launches.end() && tick_of(*launch) == tick)
        trails_[launch->epoch.stream][launch->thread] = breadcrumb;
    }
  }

  [[nodiscard]] bool finished(const QueuedLaunch& launch) const { return launch.epoch.tick <= own(launch).finished; }

  [[nodiscard]] bool passed(Epoch epoch) const {
    return any_in(epoch.stream, [&](Breadcrumb each) { return each.finished >= epoch.tick; });
  }

  [[nodiscard]] bool not_started(const QueuedLaunch& launch) const {
    const Tick next = own(launch).next;
    const Epoch awaited = launch.dependency;
    return (next != 0 && next < launch.epoch.tick) ||
           any_in(awaited.stream, [&](Breadcrumb each) { return each.next != 0 && each.next <= awaited.tick; });
  }

 private:
  [[nodiscard]] Breadcrumb own(const QueuedLaunch& launch) const {
    const auto stream = trails_.find(launch.epoch.stream);
    if (stream == trails_.end()) return {};
    const auto thread = stream->second.find(launch.thread);
    return thread == stream->second.end() ? Breadcrumb{} : thread->second;
  }

  template <class Test>
  [[nodiscard]] bool any_in(StreamId id, const Test& test) const {
    const auto stream = trails_.find(id);
    return stream != trails_.end() &&
           std::ranges::any_of(stream->second, [&](const auto& entry) { return test(entry.second); });
  }

  std::map<StreamId, std::map<std::uint32_t, Breadcrumb>> trails_;
};

}  // namespace

void Launches::add(QueuedLaunch launch, std::span<const Argument> arguments, const Streams& streams) {
  while (!launches_.empty()) {
    const QueuedLaunch& oldest = launches_.front();
    const bool ended = oldest.finished || streams.is_done(oldest.epoch);
    if (!ended && launches_.size() < limit) break;
    if (!ended) forgotten_[oldest.epoch.stream] = oldest.epoch.tick;
    arguments_.erase(arguments_.begin(), arguments_.begin() + oldest.argument_count);
    launches_.pop_front();
  }
  if (forgotten_.size() > 4 * limit)
    std::erase_if(forgotten_, [&](const auto& entry) { return streams.is_done({entry.first, entry.second}); });

  launch.argument_count = static_cast<std::uint16_t>(std::min(arguments.size(), argument_limit));
  arguments_.insert(arguments_.end(), arguments.begin(), arguments.begin() + launch.argument_count);
  launches_.push_back(launch);
}

void Launches::mark_finished(StreamId stream) {
  for (QueuedLaunch& launch : launches_) launch.finished |= launch.epoch.stream == stream;
  forgotten_.erase(stream);
}

void Launches::forget(int device) {
  for (QueuedLaunch& launch : launches_) launch.finished |= is_on(launch, device);
  forgotten_.clear();
}

Unfinished Launches::unfinished(int device, std::span<const Breadcrumb> breadcrumbs, const Streams& streams) const {
  const Trails trails(breadcrumbs, launches_);
  Unfinished result;
  auto next_argument = arguments_.begin();
  for (const QueuedLaunch& launch : launches_) {
    const auto first_argument = std::exchange(next_argument, next_argument + launch.argument_count);
    if (launch.finished || !is_on(launch, device) || streams.is_done(launch.epoch) || trails.finished(launch)) continue;
    if (trails.not_started(launch)) {
      result.not_started++;
    } else {
      result.started.push_back({launch, {first_argument, next_argument}});
    }
  }
  result.forgotten = std::ranges::any_of(forgotten_, [&](const auto& entry) {
    const Epoch epoch{entry.first, entry.second};
    return !streams.is_done(epoch) && !trails.passed(epoch);
  });
  return result;
}

}  // namespace cuaudit::state
