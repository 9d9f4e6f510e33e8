#include "core/state/launches.h"

#include <algorithm>
#include <map>
#include <utility>

namespace cuaudit::state {
namespace {

// Breadcrumbs by stream and thread. Two threads may queue a launch and its breadcrumb in any order with each other's,
// so a breadcrumb places only its own thread's launches.
class Trails {
 public:
  Trails(std::span<const Breadcrumb> breadcrumbs, const Ring<QueuedLaunch, Launches::limit>& launches) {
    std::unordered_map<Tick, Breadcrumb> by_tick;
    for (const Breadcrumb& each : breadcrumbs) by_tick[each.next != 0 ? each.next : each.finished] = each;
    for (std::uint64_t i = launches.first(); i != launches.next(); i++) {
      const QueuedLaunch& launch = launches[i];
      if (const auto found = by_tick.find(launch.epoch.tick); found != by_tick.end())
        trails_[launch.epoch.stream][launch.thread] = found->second;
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
  if (launches_.full() && !launches_[launches_.first()].finished) {
    const Epoch earlier = std::exchange(last_forgotten_, launches_[launches_.first()].epoch);
    if (earlier.stream != last_forgotten_.stream) forgotten_[earlier.stream] = earlier.tick;
    if (forgotten_.size() > 4 * limit)
      std::erase_if(forgotten_, [&](const auto& entry) { return streams.is_done({entry.first, entry.second}); });
  }
  launch.first_argument = arguments_.next();
  launch.argument_count = static_cast<std::uint16_t>(std::min(arguments.size(), argument_limit));
  for (const Argument& argument : arguments.first(launch.argument_count)) arguments_.push(argument);
  launches_.push(launch);
}

void Launches::forget() {
  for (std::uint64_t i = launches_.first(); i != launches_.next(); i++) launches_[i].finished = true;
  forgotten_.clear();
  last_forgotten_ = {};
}

Unfinished Launches::unfinished(std::span<const Breadcrumb> breadcrumbs, const Streams& streams) const {
  const Trails trails(breadcrumbs, launches_);
  Unfinished result;
  for (std::uint64_t i = launches_.first(); i != launches_.next(); i++) {
    const QueuedLaunch& launch = launches_[i];
    if (launch.finished || streams.is_done(launch.epoch) || trails.finished(launch)) continue;
    if (trails.not_started(launch)) {
      result.not_started++;
      continue;
    }
    Suspect& suspect = result.started.emplace_back(Suspect{launch});
    suspect.launch.arguments_known &= launch.first_argument >= arguments_.first();
    for (std::uint16_t n = 0; n < launch.argument_count && launch.first_argument >= arguments_.first(); n++) {
      suspect.arguments.push_back(arguments_[launch.first_argument + n]);
    }
  }
  const auto unfinished = [&](Epoch epoch) { return !streams.is_done(epoch) && !trails.passed(epoch); };
  result.forgotten = unfinished(last_forgotten_) || std::ranges::any_of(forgotten_, [&](const auto& entry) {
                       return unfinished({entry.first, entry.second});
                     });
  return result;
}

}  // namespace cuaudit::state
