// A lock whose holder also does the work of the threads that wait for it (flat combining). Under contention the guarded
// data then stays in one processor's cache, and moving it would cost several times the work.
#pragma once

#include <atomic>
#include <exception>

#include "core/model/function_ref.h"
#include "core/platform/brief_lock.h"

namespace cuaudit::platform {

class CombiningLock {
 public:
  // Runs `work` under the lock, perhaps on another thread, and throws what it throws.
  template <class Work>
  void run(const Work& work) {
    if (!lock_.try_lock()) return run_contended(FunctionRef<void()>(work));
    const std::lock_guard guard(lock_, std::adopt_lock);
    work();
    if (requests_.load(std::memory_order_relaxed) != nullptr) serve();
  }

  // For work that is rare.
  void lock() { lock_.lock(); }
  void unlock() { lock_.unlock(); }

 private:
  struct Request {
    FunctionRef<void()> work;
    Request* next = nullptr;
    std::exception_ptr error;
    std::atomic<bool> done{false};
  };

  void run_contended(FunctionRef<void()> work);
  void serve();

  alignas(64) BriefLock lock_;
  alignas(64) std::atomic<Request*> requests_{nullptr};
};

}  // namespace cuaudit::platform
