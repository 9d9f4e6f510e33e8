// Starts a thread of cuaudit's own.
#pragma once

#include <pthread.h>

#include <csignal>
#include <system_error>
#include <thread>

namespace cuaudit::platform {

// It blocks every signal, which must go to the program's threads. The result is not joinable if there can be none.
template <class Thread = std::thread, class Work>
Thread start_own_thread(const char* name, Work work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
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
