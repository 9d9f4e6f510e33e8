// Starts a thread of cuaudit's own.
#pragma once

#include <pthread.h>

#include <csignal>
#include <system_error>
#include <thread>

namespace cuaudit::platform {

// Signals must go to the program's threads.
inline sigset_t signals_of_the_program() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

// The result is not joinable if there can be none.
template <class Thread = std::thread, class Work>
Thread start_own_thread(const char* name, Work work) {
  const sigset_t all = signals_of_the_program();
  sigset_t before;
  pthread_sigmask(SIG_SETMASK, &all, &before);
  Thread thread;
  try {
    thread = Thread(std::move(work));
    pthread_setname_np(thread.native_handle(), name);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the result says so
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace cuaudit::platform
