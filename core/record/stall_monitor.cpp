#include "core/record/stall_monitor.h"

#include <algorithm>
#include <utility>

#include "core/platform/own_thread.h"
#include "core/record/isolation.h"
#include "core/record/session.h"
#include "core/state/hazards.h"

namespace cuaudit::record {

void StallMonitor::check() {
  const Tick earlier_calls = std::exchange(calls_, session_.now());
  const std::vector<Breadcrumb> earlier = std::exchange(breadcrumbs_, session_.breadcrumbs.read());
  const auto is_stuck = [&](Breadcrumb each) { return each.next != 0 && std::ranges::count(earlier, each) != 0; };
  const bool stalled = (earlier_calls == calls_ || std::ranges::any_of(breadcrumbs_, is_stuck)) &&
                       session_.query(state::kernels_pending);
  const bool was_stalled = std::exchange(stalled_, stalled);
  if (stalled && (!was_stalled || earlier != breadcrumbs_))
    session_.feed(Progress{Progress::Occasion::stalled, breadcrumbs_});
  if (was_stalled && !stalled) session_.feed(Progress{Progress::Occasion::resumed});
}

void StallMonitor::start_thread() {
  thread_ = platform::start_own_thread<std::jthread>("cuaudit-stalls", [this](const std::stop_token& stop) {
    while (!stop.stop_requested() && !is_disabled()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      run_isolated([this] { check(); });
    }
  });
  if (!thread_.joinable()) session_.add_notice("no thread could be started to watch for a kernel that hangs");
}

}  // namespace cuaudit::record
