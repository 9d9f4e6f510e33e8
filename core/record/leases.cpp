#include "core/record/leases.h"

#include <chrono>
#include <thread>

namespace cuaudit::record {

std::vector<Watch> Leases::take(FunctionRef<std::vector<Watch>()> plan) {
  const std::lock_guard guard(lock_);
  std::vector<Watch> watches = plan();
  std::erase_if(watches, [&](const Watch& watch) { return being_freed_.contains(watch.buffer); });
  for (const Watch& watch : watches) leased_.insert(watch.buffer);
  return watches;
}

void Leases::give_back(const std::vector<Watch>& watches) {
  const std::lock_guard guard(lock_);
  for (const Watch& watch : watches) leased_.extract(watch.buffer);
}

// A thread that is cancelled inside a launch never gives its leases back, so the wait has an end.
void Leases::begin_free(Address buffer) {
  constexpr std::chrono::seconds patience(5);
  std::unique_lock guard(lock_);
  being_freed_.insert(buffer);
  if (!leased_.contains(buffer)) return;
  for (const auto deadline = std::chrono::steady_clock::now() + patience;
       leased_.contains(buffer) && std::chrono::steady_clock::now() < deadline; guard.lock()) {
    guard.unlock();
    std::this_thread::yield();
  }
}

void Leases::end_free(Address buffer) {
  const std::lock_guard guard(lock_);
  being_freed_.extract(buffer);
}

}  // namespace cuaudit::record
