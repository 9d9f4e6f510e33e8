// Shows the program its own signal actions, although cuaudit's handler stands in for some of them.
#include <csignal>

#include "core/platform/crashes.h"
#include "interpose/life.h"
#include "interpose/next.h"

using cuaudit::interpose::Next;
using cuaudit::platform::ProgramsAction;

namespace {

using Signal = sighandler_t(int, sighandler_t);

constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction("sigaction");
constinit Next<Signal> next_signal("signal");
constinit Next<Signal> next_sysv_signal("__sysv_signal");

// They may first be called in a signal handler, where dlsym is not safe.
[[gnu::constructor]] void look_up_signal_functions() {
  next_sigaction.get();
  next_signal.get();
  next_sysv_signal.get();
}

}  // namespace

CUAUDIT_EXPORT int wrapped_sigaction(int signal, const struct sigaction* action,
                                     struct sigaction* old) asm("sigaction");
int wrapped_sigaction(int signal, const struct sigaction* action, struct sigaction* old) {
  const ProgramsAction own(signal);
  return next_sigaction.get()(signal, action, old);
}

CUAUDIT_EXPORT sighandler_t wrapped_signal(int signal, sighandler_t handler) asm("signal");
sighandler_t wrapped_signal(int signal, sighandler_t handler) {
  const ProgramsAction own(signal);
  return next_signal.get()(signal, handler);
}

// What `signal` means in a program that is compiled as strict C.
CUAUDIT_EXPORT sighandler_t wrapped_sysv_signal(int signal, sighandler_t handler) asm("__sysv_signal");
sighandler_t wrapped_sysv_signal(int signal, sighandler_t handler) {
  const ProgramsAction own(signal);
  return next_sysv_signal.get()(signal, handler);
}
