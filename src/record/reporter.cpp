#include "record/reporter.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "record/startup.h"

namespace cuaudit::record {
namespace {

class Spawn {
 public:
  Spawn(const std::vector<std::string>& arguments, const std::vector<std::string>& environment)
      : arguments_(as_argument_list(arguments)), environment_(as_argument_list(environment)) {
    posix_spawn_file_actions_init(&files_);
    posix_spawn_file_actions_addopen(&files_, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&files_, STDIN_FILENO, STDOUT_FILENO);
    if (!startup().has_standard_error || fcntl(STDERR_FILENO, F_GETFD) != 0)
      posix_spawn_file_actions_adddup2(&files_, STDIN_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files_, STDERR_FILENO + 1);
    if (access(startup().folder.c_str(), X_OK) == 0)
      posix_spawn_file_actions_addchdir_np(&files_, startup().folder.c_str());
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

  // A go-between starts the process and ends, which makes it an orphan. The go-between itself has no exit signal, and
  // such a child is hidden from an ordinary wait().
  int orphan() {
    constexpr std::size_t stack_size = 262144;
    std::vector<std::byte> stack(stack_size);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int go_between = clone(run, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, this);
    if (go_between < 0) {
      error_ = errno;
    } else {
      waitpid(go_between, nullptr, static_cast<int>(__WCLONE));
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error_ != 0) throw std::system_error(error_, std::generic_category(), arguments_.front());
    return pid_;
  }

 private:
  static int run(void* self) {
    Spawn& it = *static_cast<Spawn*>(self);
    it.error_ = posix_spawn(&it.pid_, it.arguments_.front(), &it.files_, &it.attributes_, it.arguments_.data(),
                            it.environment_.data());
    return 0;
  }

  std::vector<char*> arguments_, environment_;
  posix_spawn_file_actions_t files_{};
  posix_spawnattr_t attributes_{};
  pid_t pid_ = 0;
  int error_ = 0;
};

}  // namespace

int start_reporter(const std::filesystem::path& journal, bool keep_journals) {
  const std::filesystem::path command =
      std::filesystem::weakly_canonical(startup().library).parent_path().parent_path() / "bin/cuaudit";
  std::vector<std::string> environment = startup().environment;
  std::erase_if(environment, [&](const std::string& entry) {
    return entry.starts_with("LD_PRELOAD=") || (!keep_journals && entry.starts_with("CUAUDIT_OUT="));
  });
  const std::vector<std::string> arguments{command, "watch", journal};
  return Spawn(arguments, environment).orphan();
}

}  // namespace cuaudit::record
