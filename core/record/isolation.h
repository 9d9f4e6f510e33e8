// Keeps a failure of cuaudit's own from reaching the audited program.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <exception>

#include "core/journal/writer.h"

namespace cuaudit::record {

// While set, the calls that this thread makes are cuaudit's own.
extern constinit thread_local bool in_own_code;

// Stops auditing, says why, and marks the journal as cut.
void disable(const char* why) noexcept;
bool is_disabled() noexcept;

// Names the journal that `disable` marks, and enables auditing. Null until a session has started.
void set_journal_to_cut(journal::Writer* writer) noexcept;

// Runs cuaudit's code inside a call of the program's, which must see neither an exception nor a change of errno.
// Nor may its thread be cancelled here, where cuaudit opens files and the call itself would not.
template <class Work>
void run_isolated(const Work& work) noexcept {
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
