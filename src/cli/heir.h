// A process that finishes the command's work if the command is killed.
#pragma once

#include <functional>

namespace cuaudit::cli {

class Heir {
 public:
  // `work` runs in a copy of this process, made now, if this one dies before `dismiss`. Throws std::system_error.
  explicit Heir(const std::function<void()>& work);
  Heir(const Heir&) = delete;
  Heir& operator=(const Heir&) = delete;
  ~Heir() { dismiss(); }

  void dismiss();

 private:
  int pid_ = 0;
  int lifeline_ = -1;  // the writing end of a pipe that nothing is written to
};

}  // namespace cuaudit::cli
