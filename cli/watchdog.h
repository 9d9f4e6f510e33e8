// A process that finishes the command's work if the command is killed.
#pragma once

#include <functional>

namespace cuaudit::cli {

class Watchdog {
 public:
  // `work` runs in a copy of this process, made now, if this one dies before `dismiss`. Throws std::system_error.
  explicit Watchdog(const std::function<void()>& work);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { dismiss(); }

  void dismiss();

 private:
  int pid_ = 0;
  int parent_pipe_ = -1;  // the writing end of a pipe that nothing is written to
};

}  // namespace cuaudit::cli
