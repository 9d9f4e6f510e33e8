#include "interpose/exec.h"

#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "core/platform/startup.h"
#include "core/process/child_environment.h"
#include "core/record/isolation.h"
#include "interpose/life.h"
#include "interpose/next.h"

namespace cuaudit::interpose {
namespace {

using Strings = char* const*;

constinit std::atomic<const process::ChildEnvironment*> children{nullptr};

using Exec = int(const char*, Strings, Strings);
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*, Strings, Strings);

constinit Next<Exec> next_execve("execve");
constinit Next<Exec> next_execvpe("execvpe");
constinit Next<int(int, Strings, Strings)> next_fexecve("fexecve");
constinit Next<int(int, const char*, Strings, Strings, int)> next_execveat("execveat");
constinit Next<Spawn> next_spawn("posix_spawn");
constinit Next<Spawn> next_spawnp("posix_spawnp");
constinit Next<int(const char*)> next_system("system");
constinit Next<FILE*(const char*, const char*)> next_popen("popen");

template <class Start>
int with_variables(Strings given, const Start& start) {
  const process::ChildEnvironment* known = children;
  return known == nullptr || record::in_own_code ? start(given)
                                                 : known->with_variables(given, FunctionRef<int(Strings)>(start));
}

int exec(Next<Exec>& next, const char* file, Strings arguments, Strings given) {
  return with_variables(given, [&](Strings environment) { return next.get()(file, arguments, environment); });
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): the callers start the list
int exec_list(Next<Exec>& next, const char* file, const char* first, va_list rest, bool has_environment) {
  va_list counted;
  va_copy(counted, rest);
  std::size_t count = 0;
  for (const char* each = first; each != nullptr; each = va_arg(counted, const char*)) count++;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i <= count; i++) arguments[i] = va_arg(rest, char*);
  return exec(next, file, arguments, has_environment ? va_arg(rest, Strings) : environ);
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

// system and popen take the environment from inside the C library, so the shell has to amend it.
template <class Run>
auto with_exports(const char* command, const Run& run) {
  const process::ChildEnvironment* known = children;
  std::string amended;
  if (known != nullptr && command != nullptr)
    record::run_isolated([&] { amended = known->with_exports(environ, command); });
  return run(amended.empty() ? command : amended.c_str());
}

}  // namespace

void start_following_children() {
  // The child of a fork or a vfork must not enter the loader.
  next_execve.get();
  next_execvpe.get();
  next_fexecve.get();
  next_execveat.get();
  children = new process::ChildEnvironment(platform::startup().environment);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,cert-dcl50-cpp): the C library declares them
CUAUDIT_EXPORT int execve(const char* path, Strings arguments, Strings given) noexcept {
  return exec(next_execve, path, arguments, given);
}
CUAUDIT_EXPORT int execv(const char* path, Strings arguments) noexcept {
  return exec(next_execve, path, arguments, environ);
}
CUAUDIT_EXPORT int execvpe(const char* file, Strings arguments, Strings given) noexcept {
  return exec(next_execvpe, file, arguments, given);
}
CUAUDIT_EXPORT int execvp(const char* file, Strings arguments) noexcept {
  return exec(next_execvpe, file, arguments, environ);
}

#define CUAUDIT_EXEC_LIST(name, next, has_environment)                         \
  CUAUDIT_EXPORT int name(const char* file, const char* first, ...) noexcept { \
    va_list rest;                                                              \
    va_start(rest, first);                                                     \
    const int result = exec_list(next, file, first, rest, has_environment);    \
    va_end(rest);                                                              \
    return result;                                                             \
  }
CUAUDIT_EXEC_LIST(execl, next_execve, false)
CUAUDIT_EXEC_LIST(execle, next_execve, true)
CUAUDIT_EXEC_LIST(execlp, next_execvpe, false)

CUAUDIT_EXPORT int fexecve(int file, Strings arguments, Strings given) noexcept {
  return with_variables(given, [&](Strings environment) { return next_fexecve.get()(file, arguments, environment); });
}

CUAUDIT_EXPORT int execveat(int folder, const char* path, Strings arguments, Strings given, int flags) noexcept {
  return with_variables(
      given, [&](Strings environment) { return next_execveat.get()(folder, path, arguments, environment, flags); });
}

CUAUDIT_EXPORT int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* files,
                               const posix_spawnattr_t* attributes, Strings arguments, Strings given) {
  return with_variables(given, [&](Strings environment) {
    return next_spawn.get()(pid, path, files, attributes, arguments, environment);
  });
}

CUAUDIT_EXPORT int posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* files,
                                const posix_spawnattr_t* attributes, Strings arguments, Strings given) {
  return with_variables(given, [&](Strings environment) {
    return next_spawnp.get()(pid, file, files, attributes, arguments, environment);
  });
}

CUAUDIT_EXPORT int system(const char* command) { return with_exports(command, next_system.get()); }

CUAUDIT_EXPORT FILE* popen(const char* command, const char* mode) {
  return with_exports(command, [&](const char* amended) { return next_popen.get()(amended, mode); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,cert-dcl50-cpp)

}  // namespace cuaudit::interpose
