#include "cli/roster.h"

#include <fcntl.h>
#include <linux/memfd.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/model/format.h"
#include "core/platform/own_thread.h"
#include "report/binary/symbolize/code_owner.h"

namespace cuaudit::cli {
namespace {

// A linker replaces its output, which an open descriptor survives. `cp` overwrites in place, which only a copy does.
constexpr off_t largest_copy = off_t{32} << 20U;
constexpr off_t copy_budget = off_t{256} << 20U;

// The program has started by now, and so does not inherit the higher limit.
bool can_spare(int descriptor) {
  constexpr rlim_t left_for_the_report = 64;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  return setrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         static_cast<rlim_t>(descriptor) + left_for_the_report < limit.rlim_max;
}

}  // namespace

Roster::Roster(int registry) : registry_(registry) {
  if (registry_ < 0) return;
  listener_ = platform::start_own_thread("cuaudit-roster", [this] {
    while (const auto registration = journal::receive_registration(registry_)) take(*registration);
  });
}

void Roster::stop() {
  if (!listener_.joinable()) return;
  shutdown(registry_, SHUT_RD);
  listener_.join();
}

void Roster::take(const journal::Registration& registration) {
  processes_.insert(registration.journal);
  if (registration.file < 0) return;
  if (report::owner_of_module(registration.module) == report::CodeOwner::user && can_spare(registration.file))
    binaries_[{registration.journal, registration.module}] = hold(registration.file);
  close(registration.file);
}

int Roster::hold(int file) {
  struct stat status {};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return -1;
  const auto [entry, fresh] =
      held_.try_emplace({status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec});
  if (!fresh) return entry->second;
  if (status.st_size <= largest_copy && copied_ < copy_budget) {
    copied_ += status.st_size;
    const auto copy = static_cast<int>(syscall(SYS_memfd_create, "binary", MFD_CLOEXEC));
    if (sendfile(copy, file, nullptr, static_cast<std::size_t>(status.st_size)) == status.st_size)
      return entry->second = copy;
    close(copy);
  }
  return entry->second = fcntl(file, F_DUPFD_CLOEXEC, 0);
}

void Roster::attach_binaries(const std::filesystem::path& journal, ProcessRecord& record) const {
  for (Module& module : record.modules) {
    const auto found = binaries_.find({journal.filename(), module.path});
    if (found != binaries_.end() && found->second >= 0) module.kept_as = formatted("/proc/self/fd/{}", found->second);
  }
}

}  // namespace cuaudit::cli
