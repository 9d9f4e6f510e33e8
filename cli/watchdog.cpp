#include "cli/watchdog.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "cli/messages.h"

namespace cuaudit::cli {
namespace {

[[noreturn]] void watch_parent(int parent_pipe, const std::function<void()>& work) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  close(STDIN_FILENO);
  try {
    if (char none = 0; read(parent_pipe, &none, 1) == 0) work();
  } catch (const std::exception& error) {
    complain(std::string("cannot report: ") + error.what());
  }
  _exit(0);
}

// Clear of the standard descriptors, which the command may have been started without.
int moved_up(int descriptor) {
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return moved;
}

}  // namespace

Watchdog::Watchdog(const std::function<void()>& work) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  const int waiting_end = moved_up(ends[0]);
  parent_pipe_ = moved_up(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ == 0) {
    close(parent_pipe_);
    watch_parent(waiting_end, work);
  }
  setpgid(pid_, pid_);  // so that it outlives a kill of the whole group
  close(waiting_end);
}

void Watchdog::dismiss() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
  close(parent_pipe_);
  pid_ = 0;
}

}  // namespace cuaudit::cli
