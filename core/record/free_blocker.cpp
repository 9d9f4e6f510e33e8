#include "core/record/free_blocker.h"

#include <chrono>
#include <thread>

namespace cuaudit::record {

std::vector<ScanRequest> FreeBlocker::take(FunctionRef<std::vector<ScanRequest>()> plan) {
  const std::lock_guard guard(lock_);
  std::vector<ScanRequest> scans = plan();
  std::erase_if(scans, [&](const ScanRequest& scan) { return being_freed_.contains(scan.buffer); });
  for (const ScanRequest& scan : scans) blocked_.insert(scan.buffer);
  return scans;
}

void FreeBlocker::give_back(const std::vector<ScanRequest>& scans) {
  const std::lock_guard guard(lock_);
  for (const ScanRequest& scan : scans) blocked_.extract(scan.buffer);
}

// A thread that is cancelled inside a launch never gives its buffers back, so the wait has an end.
void FreeBlocker::begin_free(Address buffer) {
  constexpr std::chrono::seconds patience(5);
  std::unique_lock guard(lock_);
  being_freed_.insert(buffer);
  if (!blocked_.contains(buffer)) return;
  for (const auto deadline = std::chrono::steady_clock::now() + patience;
       blocked_.contains(buffer) && std::chrono::steady_clock::now() < deadline; guard.lock()) {
    guard.unlock();
    std::this_thread::yield();
  }
}

void FreeBlocker::end_free(Address buffer) {
  const std::lock_guard guard(lock_);
  being_freed_.extract(buffer);
}

}  // namespace cuaudit::record
