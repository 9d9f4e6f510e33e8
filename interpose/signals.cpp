#include "interpose/signals.h"

#include <atomic>
#include <csignal>

#include "core/model/options.h"
#include "core/platform/startup.h"
#include "interpose/life.h"
#include "interpose/next.h"

namespace cuaudit::interpose {
namespace {

using NextSetMask = Next<int(int, const sigset_t*, sigset_t*)>;
constinit NextSetMask next_pthread_sigmask("pthread_sigmask");
constinit NextSetMask next_sigprocmask("sigprocmask");
constinit std::atomic<bool> may_protect_pages{false};

int set_mask(NextSetMask& next, int how, const sigset_t* signals, sigset_t* before) {
  if (!may_protect_pages || signals == nullptr || how == SIG_UNBLOCK) return next.get()(how, signals, before);
  sigset_t others = *signals;
  sigdelset(&others, SIGSEGV);
  return next.get()(how, &others, before);
}

}  // namespace

void prepare_signal_masks() {
  next_pthread_sigmask.get();
  next_sigprocmask.get();
  may_protect_pages =
      options_from_environment(platform::as_argument_list(platform::startup().environment).data()).options.deep;
}

CUAUDIT_EXPORT int wrapped_pthread_sigmask(int how, const sigset_t* signals, sigset_t* before) asm("pthread_sigmask");
int wrapped_pthread_sigmask(int how, const sigset_t* signals, sigset_t* before) {
  return set_mask(next_pthread_sigmask, how, signals, before);
}

CUAUDIT_EXPORT int wrapped_sigprocmask(int how, const sigset_t* signals, sigset_t* before) asm("sigprocmask");
int wrapped_sigprocmask(int how, const sigset_t* signals, sigset_t* before) {
  return set_mask(next_sigprocmask, how, signals, before);
}

}  // namespace cuaudit::interpose
