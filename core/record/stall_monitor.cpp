#include "core/record/stall_monitor.h"

#include <algorithm>
#include <utility>

#include "core/platform/own_thread.h"
#include "core/record/isolation.h"
#include "core/record/session.h"
#include "core/state/hazards.h"

namespace cuaudit::record {

namespace {

constexpr std::chrono::milliseconds period{100};

}  // namespace

// Time is counted in checks, so that a process which was stopped for a while does not seem to have stalled.
void StallMonitor::check() {
  constexpr std::uint64_t long_stall = 1000;
  const auto [last_kernel, pending] = session_.query(
      [](const state::State& state) { return std::pair(state.last_kernel, state::kernels_pending(state)); });
  const Moment earlier = std::exchange(latest_, {last_kernel, waits_ended_, session_.breadcrumbs.read()});
  const bool unchanged = earlier == latest_;
  unchanged_for_ = unchanged ? unchanged_for_ + static_cast<std::uint64_t>(period.count()) : 0;
  const bool stuck = std::ranges::any_of(latest_.breadcrumbs, [&](Breadcrumb each) {
    return each.next != 0 && std::ranges::count(earlier.breadcrumbs, each) != 0;
  });
  // A stream's last launch has no breadcrumb, so only a wait for it shows that it has not ended.
  const bool waiting = waiting_ != 0;
  const bool keeps_waiting = std::exchange(was_waiting_, waiting) && waiting;
  const bool unfinished = polled_.exchange(false) || keeps_waiting || stuck;
  const std::uint64_t milliseconds = unfinished && unchanged_for_ >= long_stall ? unchanged_for_ : 0;

  const bool stalled = pending && (unchanged || stuck);
  const bool was_stalled = std::exchange(stalled_, stalled);
  const bool time_is_news = milliseconds < reported_for_ || milliseconds > reported_for_ + reported_for_ / 10;
  if (stalled && (!was_stalled || earlier.breadcrumbs != latest_.breadcrumbs || time_is_news))
    session_.feed(Progress{Progress::Occasion::stalled, latest_.breadcrumbs, false, reported_for_ = milliseconds});
  if (was_stalled && !stalled) session_.feed(Progress{Progress::Occasion::resumed});
}

void StallMonitor::start_thread() {
  thread_ = platform::start_own_thread<std::jthread>("cuaudit-stalls", [this](const std::stop_token& stop) {
    while (!stop.stop_requested() && !is_disabled()) {
      std::this_thread::sleep_for(period);
      run_isolated([this] { check(); });
    }
  });
  if (!thread_.joinable()) session_.add_notice("no thread could be started to watch for a kernel that hangs");
}

}  // namespace cuaudit::record
