// A mutex for work of a microsecond or two, where putting a thread to sleep would cost more than the work.
#pragma once

#include <atomic>
#include <mutex>

namespace cuaudit::platform {

class BriefLock {
 public:
  void lock() {
    if (!spin()) mutex_.lock();
    held_.store(true, std::memory_order_relaxed);
  }
  bool try_lock() {
    if (held_.load(std::memory_order_relaxed) || !mutex_.try_lock()) return false;
    held_.store(true, std::memory_order_relaxed);
    return true;
  }

  void unlock() {
    held_.store(false, std::memory_order_relaxed);
    mutex_.unlock();
  }

 private:
  // Waiters only read while it is held, and so do not slow the holder.
  bool spin() {
    constexpr int tries = 800;
    for (int i = 0; i < tries; i++) {
      if (!held_.load(std::memory_order_relaxed) && mutex_.try_lock()) return true;
      __builtin_ia32_pause();
    }
    return false;
  }

  std::mutex mutex_;
  std::atomic<bool> held_{false};
};

}  // namespace cuaudit::platform
