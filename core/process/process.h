// Starts and ends the session of this process.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <exception>

#include "core/record/session.h"

namespace cuaudit::record {

// Started by the first use. Null once the auditor has stepped aside.
Session* session();

// Whether this process has used CUDA. Starts nothing.
bool has_session() noexcept;

// Stops auditing, and says why.
void disable(const char* why) noexcept;

// In the child of a fork.
void forget_parent() noexcept;

// At the very end of `exit`. Returns the status that the process should end with.
int conclude(int status) noexcept;

// Waits for the pinned sources that are being hashed in the background.
void finish_hashing();
// The runtime unmaps pinned memory in an exit handler. This registers one that runs before it.
void finish_hashing_at_exit();

// From `_exit`, which may be in a signal handler.
void note_abrupt_exit() noexcept;

// Set at load, if CUPTI is not even to be tried.
extern constinit const char* cupti_absence;

// While set, the CUDA calls that this thread makes are cuaudit's own.
extern constinit thread_local bool in_own_code;

// Runs cuaudit's code inside a call of the program's, which must see neither an exception nor a change of errno.
// Nor may its thread be cancelled here, where cuaudit opens files and the call itself would not.
template <class Work>
void guarded(const Work& work) noexcept {
  const int saved = errno;
  const bool before = in_own_code;
  in_own_code = true;
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  try {
    work();
  } catch (const std::exception& error) {
    disable(error.what());
  }
  pthread_setcancelstate(cancel_state, nullptr);
  in_own_code = before;
  errno = saved;
}

}  // namespace cuaudit::record
