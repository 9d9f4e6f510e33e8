#include "core/process/reporter.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "core/model/function_ref.h"
#include "core/platform/startup.h"

namespace cuaudit::process {
namespace {

class Spawn {
 public:
  Spawn(const std::vector<std::string>& arguments, const std::vector<std::string>& environment, int input,
        bool has_standard_error)
      : arguments_(platform::as_argument_list(arguments)), environment_(platform::as_argument_list(environment)) {
    posix_spawn_file_actions_init(&files_);
    posix_spawn_file_actions_adddup2(&files_, input, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files_, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
    if (!has_standard_error) posix_spawn_file_actions_adddup2(&files_, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files_, STDERR_FILENO + 1);
    if (access(platform::startup().folder.c_str(), X_OK) == 0)
      posix_spawn_file_actions_addchdir_np(&files_, platform::startup().folder.c_str());
    // In a session of its own it outlives a Ctrl-C or a kill of the process group.
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setsigmask(&attributes_, &none);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  }
  Spawn(const Spawn&) = delete;
  Spawn& operator=(const Spawn&) = delete;
  ~Spawn() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&files_);
  }

  // Returns its process id, or 0 with errno set.
  int start() {
    pid_t pid = 0;
    errno = posix_spawn(&pid, arguments_.front(), &files_, &attributes_, arguments_.data(), environment_.data());
    return errno == 0 ? pid : 0;
  }

 private:
  std::vector<char*> arguments_, environment_;
  posix_spawn_file_actions_t files_{};
  posix_spawnattr_t attributes_{};
};

// Does the work in a process that shares this one's memory and ends at once, so what it starts is an orphan. That
// process has no exit signal, which hides it from an ordinary wait(), and it finishes the work even if this one is
// killed. Returns false if there can be no such process.
bool in_intermediate_child(FunctionRef<void()> work) {
  constexpr std::size_t stack_size = 262144;
  std::vector<std::byte> stack(stack_size);
  const auto run = [](void* it) {
    setsid();
    (*static_cast<FunctionRef<void()>*>(it))();
    return 0;
  };
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int child = clone(run, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &work);
  if (child > 0) waitpid(child, nullptr, static_cast<int>(__WCLONE));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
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
  Spawn spawn(arguments, environment, ready_.ends[0], has_standard_error_);

  int folder_error = 0;
  int start_error = 0;
  const auto make_folder = [&] {
    if (!keep_journals && mkdtemp(made.data()) == nullptr) folder_error = errno;
    std::copy(made.begin(), made.end(), arguments.back().begin());
    return folder_error == 0;
  };
  const auto make_folder_and_start = [&] {
    if (make_folder()) pid_ = spawn.start();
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
