// Breadcrumbs: a word that the stream writes to pinned memory behind a launch, and so shows that the launch has ended.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "core/model/event.h"
#include "core/platform/brief_lock.h"
#include "core/probe/verify/scratch.h"
#include "core/state/streams.h"

namespace cuaudit::probe {

// Allows 2,000 breadcrumbs, or fewer where they are costly, and after that as many as cost 1% of the time that passes.
// Idle time adds only a few.
class BreadcrumbBudget {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::int64_t free_count = 2000;
  static constexpr std::int64_t free_count_if_deep = 10000;
  static constexpr int time_per_cost = 100;
  static constexpr std::chrono::milliseconds longest_credit{30};

  [[nodiscard]] bool allows(Clock::time_point now, bool deep = false) const {
    return next_.load(std::memory_order_relaxed) <= now || (deep && spent_ < free_count_if_deep);
  }

  void spend(Clock::time_point now, Clock::duration cost) {
    // A call that blocked on a full queue cost the program nothing.
    constexpr Clock::duration highest_cost = std::chrono::microseconds(10);
    // Threads that contend for the driver make a breadcrumb several times as costly.
    if ((spent_ += cost < highest_cost ? 1 : 8) > free_count)
      next_ = std::max(next_.load(), now - longest_credit) + time_per_cost * std::min(cost, highest_cost);
  }

  void end_free_ones() { spent_ = std::max(spent_.load(), free_count); }

 private:
  std::atomic<std::int64_t> spent_{0};
  std::atomic<Clock::time_point> next_{Clock::time_point::min()};
};

class Breadcrumbs {
 public:
  // A stream holds 1022 operations before a launch blocks, and each breadcrumb is one.
  static constexpr std::size_t outstanding_limit = 128;
  static constexpr std::size_t outstanding_limit_behind_host = 4;

  // This thread's latest in the stream.
  struct Launch {
    Tick tick = 0;
    std::uint32_t thread = 0;
    state::StreamId stream{};
    CUstream handle = nullptr;
    bool may_wait_for_host = false;  // the stream may stand still until the program does more
  };

  [[nodiscard]] bool within_budget(bool deep) const;

  // Does nothing if a limit is reached or the driver refuses.
  void queue_behind(const Launch& launch);

  // Makes no driver call.
  std::vector<Breadcrumb> read();

  void forget(const Reset& reset);

 private:
  // One thread's breadcrumbs in one stream. The word counts those that have arrived.
  struct Trail {
    std::shared_ptr<Scratch> scratch;
    Block slot;
    std::uint32_t arrived = 0;
    Tick finished = 0;
    std::deque<Tick> outstanding;

    [[nodiscard]] std::uint32_t& word() const;
    void update();
  };
  using Key = std::pair<state::StreamId, std::uint32_t>;

  void queue(const Driver& api, const Launch& launch);
  bool has_trail_or_room(Key key);
  void add_trail(Key key, const Driver& api);
  std::size_t outstanding_in(state::StreamId stream);

  BreadcrumbBudget budget_;
  platform::BriefLock lock_;  // never held across a driver call
  std::map<Key, Trail> trails_;
};

}  // namespace cuaudit::probe
