#include "core/platform/combining_lock.h"

#include <chrono>
#include <thread>
#include <utility>

namespace cuaudit::platform {

// The caller holds the lock. The limit keeps its own call from being delayed for long.
void CombiningLock::serve() {
  constexpr int limit = 64;
  for (int served = 0; served < limit;) {
    Request* next = requests_.exchange(nullptr, std::memory_order_acquire);
    if (next == nullptr) return;
    for (; next != nullptr; served++) {
      Request& request = *std::exchange(next, next->next);
      try {
        request.work();
      } catch (const std::exception&) {
        request.error = std::current_exception();
      }
      request.done.store(true, std::memory_order_release);
    }
  }
}

void CombiningLock::run_contended(FunctionRef<void()> work) {
  constexpr int spins_before_sleep = 3000;
  Request request{work, requests_.load(std::memory_order_relaxed)};
  while (!requests_.compare_exchange_weak(request.next, &request, std::memory_order_release)) {
  }
  // It never sleeps on the lock, which it might not get until long after its work was done.
  for (int spins = 0; !request.done.load(std::memory_order_acquire);) {
    if (lock_.try_lock()) {
      const std::lock_guard guard(lock_, std::adopt_lock);
      serve();
    } else if (spins++ < spins_before_sleep) {
      __builtin_ia32_pause();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  }
  if (request.error) std::rethrow_exception(request.error);
}

}  // namespace cuaudit::platform
