#include "cli/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <vector>

namespace cuaudit::cli {
namespace {

// Job control stops and resumes the whole process group by itself.
sigset_t awaited_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&signals, own);
  return signals;
}

// A terminal signals the program directly, except that a hang-up goes to the session's leader alone.
bool is_for_program(const siginfo_t& info, pid_t program) {
  if (info.si_code == SI_KERNEL) return info.si_signo == SIGHUP || info.si_signo == SIGALRM;
  return info.si_signo != SIGCHLD && info.si_pid != program;
}

[[noreturn]] void become_program(std::span<const std::string> words, int error_pipe) {
  std::vector<char*> argv;
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that cannot be passed on
  execvp(argv.front(), argv.data());
  const int error = errno;
  _exit(write(error_pipe, &error, sizeof error) == sizeof error ? EXIT_FAILURE : 127);
}

Ending await(pid_t program, const sigset_t& signals) {
  int status = 0;
  while (waitpid(program, &status, WNOHANG) == 0) {
    siginfo_t info{};
    if (sigwaitinfo(&signals, &info) > 0 && is_for_program(info, program)) kill(program, info.si_signo);
  }
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.status = WEXITSTATUS(status)};
}

}  // namespace

ProgramRun run_program(std::span<const std::string> words) {
  const sigset_t signals = awaited_signals();
  sigset_t inherited_mask;
  sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
  const auto inherited_handler = std::signal(SIGCHLD, SIG_DFL);  // if ignored, there would be no status to wait for

  std::array<int, 2> error_pipe{};
  const pid_t program = pipe2(error_pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (program < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (program == 0) {
    std::signal(SIGCHLD, inherited_handler);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    become_program(words, error_pipe[1]);
  }
  close(error_pipe[1]);
  int error = 0;
  const bool failed = read(error_pipe[0], &error, sizeof error) > 0;
  close(error_pipe[0]);
  const Ending ending = await(program, signals);
  if (failed) throw StartError(error, std::generic_category(), "cannot run " + words.front());
  return {program, ending};
}

void die_by(int signal) {
  const rlimit no_core{0, 0};  // ours would replace the program's
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);  // the first process of a container ignores its own signals
}

}  // namespace cuaudit::cli
