// Learns of a crash just before the process dies of it, and leaves the program's own signal handlers as they are.
//
// cuaudit's handler stands in for whatever action the program has chosen, and passes each signal on to it. Only when
// that action is the default one is the process about to die, so only then does cuaudit do anything more.
#pragma once

#include <csignal>
#include <span>

#include "core/model/host_fault.h"

namespace cuaudit::platform {

// `stack` holds return addresses, and first an address just past the start of the instruction that faulted.
using CrashReporter = void (*)(const HostFault& fault, std::span<const Address> stack);

// `report` runs in the signal handler, on a stack of its own. If it takes too long, the process dies without it.
void watch_for_crashes(CrashReporter report);

// While one lives, the program's own action for that signal is the installed one, to be read or replaced.
class ProgramsAction {
 public:
  explicit ProgramsAction(int signal) noexcept;
  ProgramsAction(const ProgramsAction&) = delete;
  ProgramsAction& operator=(const ProgramsAction&) = delete;
  ~ProgramsAction();

 private:
  int signal_;
  bool locked_ = false, stands_in_ = false;
  sigset_t mask_{};
};

}  // namespace cuaudit::platform
