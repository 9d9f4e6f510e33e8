#include "core/process/reporter.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "core/journal/registry.h"
#include "core/model/function_ref.h"
#include "core/platform/startup.h"
#include "core/platform/vfork.h"

namespace cuaudit::process {
namespace {

// posix_spawn cannot change the folder before glibc 2.29. The reporter itself unblocks its signals and closes the
// program's other files. Returns its process id, or 0 with errno set.
int spawn(const std::vector<char*>& arguments, const std::vector<char*>& environment, int input, int registry,
          bool has_standard_error) {
  alignas(16) std::array<std::byte, 65536> stack{};
  int error = 0;
  const auto execute = [&] {
    const int moved = fcntl(registry, F_DUPFD, journal::inherited_registry + 1);
    dup2(input, STDIN_FILENO);
    fcntl(STDIN_FILENO, F_SETFD, 0);
    if (dup2(moved, journal::inherited_registry) < 0) close(journal::inherited_registry);
    dup2(open("/dev/null", O_RDWR), STDOUT_FILENO);
    if (!has_standard_error) dup2(STDOUT_FILENO, STDERR_FILENO);
    // In a session of its own it outlives a Ctrl-C or a kill of the process group.
    setsid();
    [[maybe_unused]] const int stays = chdir(platform::startup().folder.c_str());
    syscall(SYS_execve, arguments.front(), arguments.data(), environment.data());
    error = errno;
  };
  const int pid = platform::run_in_child(FunctionRef<void()>(execute), SIGCHLD, stack);
  if (pid > 0 && error != 0) waitpid(pid, nullptr, 0);
  errno = pid < 0 ? -pid : error;
  return errno == 0 ? pid : 0;
}

// Does the work in a process that ends at once, so what it starts is an orphan. That process has no exit signal, which
// hides it from an ordinary wait(), and it finishes the work even if this one is killed. Returns false if there can be
// no such process.
bool in_intermediate_child(FunctionRef<void()> work) {
  constexpr std::size_t stack_size = 262144;
  std::vector<std::byte> stack(stack_size);
  const auto run = [&] {
    setsid();
    work();
  };
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, _NSIG / 8);
  const int child = platform::run_in_child(FunctionRef<void()>(run), 0, stack);
  if (child > 0) waitpid(child, nullptr, static_cast<int>(__WCLONE));
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, nullptr, _NSIG / 8);
  if (child < 0) errno = -child;
  return child > 0;
}

std::vector<std::string> reporter_environment(bool keep_journals) {
  std::vector<std::string> environment = platform::startup().environment;
  std::erase_if(environment, [&](const std::string& entry) {
    return entry.starts_with("LD_PRELOAD=") || (!keep_journals && entry.starts_with("CUAUDIT_OUT="));
  });
  return environment;
}

}  // namespace

ReporterStart::ReadyPipe::ReadyPipe() {
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
}

// Closing alone would not do, since a child that another thread has just forked holds the pipe open.
ReporterStart::ReadyPipe::~ReadyPipe() {
  [[maybe_unused]] const ssize_t written = write(ends[1], "", 1);
  for (const int end : ends) close(end);
}

ReporterStart::ReporterStart(const std::filesystem::path& folder, const std::string& journal_name, bool keep_journals)
    : has_standard_error_(platform::startup().has_standard_error && fcntl(STDERR_FILENO, F_GETFD) == 0) {
  const std::filesystem::path command =
      std::filesystem::weakly_canonical(platform::startup().library).parent_path().parent_path() / "bin/cuaudit";
  std::string made = folder;
  std::vector<std::string> arguments{command, "watch", folder / journal_name};
  const std::vector<std::string> environment = reporter_environment(keep_journals);
  const std::vector<char*> argument_list = platform::as_argument_list(arguments);
  const std::vector<char*> environment_list = platform::as_argument_list(environment);

  int folder_error = 0;
  int start_error = 0;
  const auto make_folder = [&] {
    if (!keep_journals && mkdtemp(made.data()) == nullptr) folder_error = errno;
    std::copy(made.begin(), made.end(), arguments.back().begin());
    return folder_error == 0;
  };
  const auto make_folder_and_start = [&] {
    if (make_folder())
      pid_ = spawn(argument_list, environment_list, ready_.ends[0], journal::open_registry(made), has_standard_error_);
    start_error = errno;
  };
  if (!in_intermediate_child(FunctionRef<void()>(make_folder_and_start))) {
    start_error = errno;
    make_folder();
  }
  if (folder_error != 0) throw std::system_error(folder_error, std::generic_category(), folder.parent_path());
  folder_ = made;
  if (pid_ == 0) failure_ = command.string() + ": " + std::generic_category().message(start_error);
}

}  // namespace cuaudit::process
