#include "core/record/stall_monitor.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "core/record/guard.h"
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
  // The program's signals must go to its own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    thread_ = std::jthread([this](const std::stop_token& stop) {
      pthread_setname_np(pthread_self(), "cuaudit-stalls");
      while (!stop.stop_requested() && !is_disabled()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        guarded([this] { check(); });
      }
    });
  } catch (const std::system_error&) {
    session_.note_gap("no thread could be started to watch for a kernel that hangs");
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace cuaudit::record
