#include "core/process/process.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "core/journal/handshake.h"
#include "core/platform/startup.h"
#include "core/platform/workers.h"
#include "core/probe/driver/driver.h"
#include "core/process/reporter.h"

namespace cuaudit::record {

constinit thread_local bool in_own_code = false;

constinit const char* cupti_absence = nullptr;

namespace {

namespace fs = std::filesystem;

// Nothing here is ever destroyed: CUDA calls arrive until the last static destructor has run.
struct Process {
  std::mutex starting;
  std::atomic<Session*> session{nullptr};
  std::atomic<bool> aside{false};
  const Session* parent = nullptr;  // of the process that this one was forked from
  int reporter = 0;
};

static_assert(std::is_trivially_destructible_v<Process>);
constinit Process self;

fs::path folder_template_in(const fs::path& parent) { return platform::startup().folder / parent / "cuaudit-XXXXXX"; }

std::optional<fs::path> folder_under_out(const Options& options) {
  if (options.out.empty()) return std::nullopt;
  try {
    fs::create_directories(platform::startup().folder / options.out);
    std::string name = folder_template_in(options.out);
    if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), options.out);
    return name;
  } catch (const std::system_error& error) {
    platform::warn(std::string("the journal will not be kept: ") + error.what());
    return std::nullopt;
  }
}

Session* start_with_reporter(const Options& options, bool forked) {
  const std::optional<fs::path> kept = folder_under_out(options);
  const std::string_view temporary = platform::startup().variable("TMPDIR");
  const std::string name = journal::unique_name();
  const ReporterStart reporter(kept.value_or(folder_template_in(temporary.empty() ? "/tmp" : temporary)), name,
                               kept.has_value());
  self.reporter = reporter.pid();
  if (reporter.pid() == 0)
    platform::warn("cannot start the reporter, " + reporter.failure() + "; run `cuaudit report " +
                   reporter.folder().string() + "`");
  try {
    return new Session(options, reporter.folder(), forked, name);
  } catch (const std::system_error&) {
    fs::remove_all(reporter.folder());
    throw;
  }
}

Session* start() {
  const auto [options, problems] =
      options_from_environment(platform::as_argument_list(platform::startup().environment).data());
  const bool forked = self.parent != nullptr;
  if (forked || options.no_verify) probe::forbid_driver();
  if (const std::string_view folder = platform::startup().variable(journal_folder_variable); !folder.empty())
    return new Session(options, folder, forked);
  // A forked child shares its parent's reporter, for as long as there is one.
  if (forked && fs::exists(self.parent->writer.path()) && journal::writer_is_alive(self.parent->writer.path())) {
    return new Session(options, self.parent->writer.path().parent_path(), forked);
  }
  for (const std::string& problem : problems) platform::warn("ignoring " + problem);
  for (const Injection& injection : options.inject) {
    if (!injection.file.empty())
      platform::warn("CUAUDIT_INJECT: at=FILE:LINE needs the cuaudit command, and is ignored");
  }
  return start_with_reporter(options, forked);
}

Session* own_session() {
  Session* current = self.session.load(std::memory_order_acquire);
  return current != nullptr && current->pid == getpid() ? current : nullptr;
}

// The GPU may be a moment away from the last digests. No CUDA call is safe this late, so they are only watched for.
void collect_last(Session& current) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
  for (current.collect(true); current.has_pending() && std::chrono::steady_clock::now() < deadline;
       current.collect(true)) {
    std::this_thread::yield();
  }
  current.abandon({});
}

}  // namespace

Session* session() {
  if (self.aside.load(std::memory_order_relaxed)) return nullptr;
  if (Session* current = self.session.load(std::memory_order_acquire)) return current;
  guarded([] {
    const std::lock_guard guard(self.starting);
    if (self.session != nullptr || self.aside) return;
    Session* started = start();
    if (cupti_absence != nullptr) started->note_cupti_unavailable(cupti_absence);
    self.session = started;
  });
  return self.session;
}

bool has_session() noexcept { return own_session() != nullptr; }

void disable(const char* why) noexcept {
  if (self.aside.exchange(true)) return;
  if (Session* current = own_session()) current->writer.mark_cut();
  try {
    platform::warn(std::string("this process is no longer audited: ") + why);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the journal says that it is cut
  }
}

void forget_parent() noexcept {
  const Session* parent = self.session != nullptr ? self.session.load() : self.parent;
  new (&self) Process{.parent = parent};
}

int conclude(int status) noexcept {
  Session* current = own_session();
  if (current == nullptr) return status;
  // `exit` from a signal handler may have interrupted this thread while it held a lock.
  const bool interrupted = in_own_code;
  guarded([&] {
    if (!self.aside && !interrupted) collect_last(*current);
    if (!self.aside) current->writer.mark_exited();
    if (self.reporter == 0) return;
    const int verdict = journal::Handshake(current->writer.path()).request_verdict(self.reporter).value_or(0);
    if (status == 0) status = verdict;
  });
  return status;
}

void finish_hashing() {
  // A forked child has none of the pool's threads.
  if (self.parent == nullptr) platform::finish_jobs();
}

void finish_hashing_at_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (!in_own_code) guarded(finish_hashing);
  });
}

void note_abrupt_exit() noexcept {
  if (Session* current = own_session(); current != nullptr && !self.aside) current->writer.mark_exited();
}

}  // namespace cuaudit::record
