#include "core/probe/launch/breadcrumbs.h"

#include <mutex>

#include <ctime>
#include "core/probe/digest/digest.h"

namespace cuaudit::probe {
namespace {

constexpr std::size_t trail_limit = 64;

}  // namespace

std::uint32_t& Breadcrumbs::Trail::word() const { return reinterpret_cast<Slot*>(slot.get())->done; }

void Breadcrumbs::Trail::update() {
  for (const std::uint32_t now = __atomic_load_n(&word(), __ATOMIC_ACQUIRE); arrived != now && !outstanding.empty();
       arrived++) {
    finished = outstanding.front();
    outstanding.pop_front();
  }
}

// Makes room by dropping the idle trail that was used longest ago.
bool Breadcrumbs::has_trail_or_room(Key key) {
  if (trails_.size() < trail_limit || trails_.contains(key)) return true;
  // Among so many streams a breadcrumb costs more, and seldom singles out a launch.
  budget_.end_free_ones();
  auto oldest = trails_.end();
  for (auto each = trails_.begin(); each != trails_.end(); ++each) {
    Trail& trail = each->second;
    trail.update();
    if (trail.outstanding.empty() && (oldest == trails_.end() || trail.finished < oldest->second.finished))
      oldest = each;
  }
  if (oldest == trails_.end()) return false;
  trails_.erase(oldest);
  return true;
}

void Breadcrumbs::add_trail(Key key, const Driver& api) {
  Trail trail{Scratch::current(false)};
  if (trail.scratch != nullptr) trail.slot = trail.scratch->slots.take(api);
  if (trail.slot == nullptr) return;
  trail.word() = 0;
  const std::lock_guard guard(lock_);
  trails_.emplace(key, std::move(trail));
}

std::size_t Breadcrumbs::outstanding_in(state::StreamId stream) {
  std::size_t count = 0;
  for (auto each = trails_.lower_bound({stream, 0}); each != trails_.end() && each->first.first == stream; ++each) {
    each->second.update();
    count += each->second.outstanding.size();
  }
  return count;
}

// The coarse clock takes a few nanoseconds to read, and runs a few milliseconds behind.
bool Breadcrumbs::within_budget(bool deep) const {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  const auto since_boot = std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
  return budget_.allows(BreadcrumbBudget::Clock::time_point(since_boot), deep) && driver() != nullptr;
}

void Breadcrumbs::queue_behind(const Launch& launch) {
  const auto start = BreadcrumbBudget::Clock::now();
  if (const Driver* api = driver(); api != nullptr && is_live(*api, launch.handle)) queue(*api, launch);
  const auto end = BreadcrumbBudget::Clock::now();
  budget_.spend(end, end - start);
}

void Breadcrumbs::queue(const Driver& api, const Launch& launch) {
  const Key key{launch.stream, launch.thread};
  std::unique_lock guard(lock_);
  if (!has_trail_or_room(key)) return;
  if (!trails_.contains(key)) {
    guard.unlock();
    add_trail(key, api);
    guard.lock();
  }
  auto found = trails_.find(key);
  const std::size_t limit = launch.may_wait_for_host ? outstanding_limit_behind_host : outstanding_limit;
  if (found == trails_.end() || outstanding_in(launch.stream) >= limit) return;

  Trail& trail = found->second;
  trail.outstanding.push_back(launch.tick);
  const CUdeviceptr word = trail.scratch->slots.device_address(reinterpret_cast<const std::byte*>(&trail.word()));
  const std::uint32_t value = trail.arrived + static_cast<std::uint32_t>(trail.outstanding.size());
  guard.unlock();
  if (api.cuStreamWriteValue32(launch.handle, word, value, 0) == CUDA_SUCCESS) return;
  guard.lock();
  found = trails_.find(key);
  if (found != trails_.end()) found->second.outstanding.pop_back();
}

std::vector<Breadcrumb> Breadcrumbs::read() {
  const std::lock_guard guard(lock_);
  std::vector<Breadcrumb> breadcrumbs;
  for (auto& [key, trail] : trails_) {
    trail.update();
    breadcrumbs.push_back({trail.finished, trail.outstanding.empty() ? 0 : trail.outstanding.front()});
  }
  return breadcrumbs;
}

void Breadcrumbs::forget(const Reset& reset) {
  const std::lock_guard guard(lock_);
  std::erase_if(trails_, [&](const auto& entry) {
    const Current home = entry.second.scratch->home;
    return reset.ends(home.context, home.device);
  });
}

}  // namespace cuaudit::probe
