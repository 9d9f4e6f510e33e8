#include "core/process/process.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "core/journal/handshake.h"
#include "core/platform/crashes.h"
#include "core/platform/startup.h"
#include "core/probe/driver/driver.h"
#include "core/probe/probes.h"
#include "core/process/reporter.h"

namespace cuaudit::process {

using record::in_own_code;
using record::is_disabled;
using record::run_isolated;
using record::Session;

constinit const char* cupti_absence = nullptr;

namespace {

namespace fs = std::filesystem;

using Note = std::function<void(Session&)>;

// Nothing here is ever destroyed: CUDA calls arrive until the last static destructor has run.
struct Process {
  std::mutex starting;
  std::atomic<Session*> session{nullptr};

  const Session* parent = nullptr;  // of the process that this one was forked from
  int reporter = 0;
  std::vector<Note>* early_notes = nullptr;  // made before there was a session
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
  if (forked || options.no_verify) probe::replace_probes(nullptr);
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

// A crash in cuaudit's own code may hold the session's lock, and is no fault of the program's line.
void record_crash(const HostFault& fault, std::span<const Address> stack) {
  Session* current = own_session();
  if (current == nullptr || in_own_code || is_disabled()) return;
  run_isolated([&] {
    current->feed(Crash{record::ThreadSites(current->sites).of("a crash", {stack.begin(), stack.end()}), fault});
  });
}

void note_now_or_later(Note note) {
  const std::lock_guard guard(self.starting);
  if (Session* current = self.session) return note(*current);
  if (self.early_notes == nullptr) self.early_notes = new std::vector<Note>;
  self.early_notes->push_back(std::move(note));
}

// Returns the status to exit with. It is safe in a signal handler.
int finish_record(Session& current, int status, bool await_report) {
  if (!is_disabled()) current.writer.mark_exited(status);
  if (self.reporter == 0 || !await_report) return status;
  const int report_status = journal::request_report(current.writer.header(), self.reporter).value_or(0);
  return status != 0 ? status : report_status;
}

// The GPU may be a moment away from the last digests. No CUDA call is safe this late, so they are only watched for.
void collect_last(Session& current) {
  current.deferred.drop_all();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
  for (current.pending.collect_all(); !current.pending.empty() && std::chrono::steady_clock::now() < deadline;
       current.pending.collect_all()) {
    std::this_thread::yield();
  }
  current.pending.abandon_all();
}

}  // namespace

Session* session() {
  if (is_disabled()) return nullptr;
  if (Session* current = self.session.load(std::memory_order_acquire)) return current;
  run_isolated([] {
    const std::lock_guard guard(self.starting);
    if (self.session != nullptr || is_disabled()) return;
    Session* started = start();
    record::set_journal_to_cut(&started->writer);
    if (self.early_notes != nullptr) {
      for (const Note& note : *self.early_notes) note(*started);
    }
    if (cupti_absence != nullptr) started->note_cupti_unavailable(cupti_absence);
    self.session = started;
    platform::watch_for_crashes(record_crash);
  });
  return self.session;
}

bool has_session() noexcept { return own_session() != nullptr; }

void note_unseen(const std::string& sentence) {
  note_now_or_later([sentence](Session& session) { session.note_unseen(sentence); });
}

void add_notice(const std::string& sentence) {
  note_now_or_later([sentence](Session& session) { session.add_notice(sentence); });
}

bool can_load_driver() { return probe::why_no_driver().empty(); }

bool needs_modules() {
  const probe::Driver* driver = probe::driver();
  return driver != nullptr && !driver->function_parameter;
}

void note_module(std::span<const std::uint8_t> cubin) { probe::probes().module_parameters.add_module(cubin); }

void note_driver_attempt(platform::ReturnSlot caller) {
  Session* current = session();
  if (current == nullptr) return;
  const std::string failure = probe::why_no_driver();
  // Without CUPTI, seeing no call says nothing about the GPU.
  if (failure.empty() && cupti_absence != nullptr) return;
  current->feed(DriverAttempt{current->sites.number("dlopen", false, platform::unwind(caller).addresses), failure});
}

void forget_parent() noexcept {
  const Session* parent = self.session != nullptr ? self.session.load() : self.parent;
  std::vector<Note>* early_notes = self.early_notes;
  new (&self) Process{.parent = parent, .early_notes = early_notes};
  record::set_journal_to_cut(nullptr);
}

int conclude(int status) noexcept {
  Session* current = own_session();
  if (current == nullptr) return status;
  // `exit` from a signal handler may have interrupted this thread while it held a lock.
  const bool interrupted = in_own_code;
  run_isolated([&] {
    if (!is_disabled() && !interrupted) collect_last(*current);
    status = finish_record(*current, status, true);
  });
  return status;
}

int conclude_abruptly(int status) noexcept {
  Session* current = own_session();
  if (current == nullptr) return status;
  const Options& options = current->options;
  return finish_record(
      *current, status,
      options.fail_on.value_or(options.require_verified ? FailOn::error : FailOn::never) != FailOn::never);
}

}  // namespace cuaudit::process
