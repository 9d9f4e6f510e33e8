// A mutex for work of a microsecond or two, where putting a thread to sleep would cost more than the work.
#pragma once

#include <mutex>

namespace cuaudit::record {

class BriefLock {
 public:
  void lock() {
    constexpr int tries = 200;
    for (int i = 0; i < tries; i++) {
      if (mutex_.try_lock()) return;
      for (int pause = 0; pause < 4; pause++) __builtin_ia32_pause();
    }
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

}  // namespace cuaudit::record
