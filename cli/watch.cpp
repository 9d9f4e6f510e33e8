// `cuaudit watch JOURNAL`: waits for the end of a process under a bare preload, and reports on it and its forks.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <thread>
#include <utility>

#include "cli/commands.h"
#include "cli/journals.h"
#include "cli/messages.h"
#include "cli/publish.h"
#include "cli/roster.h"
#include "core/journal/format.h"
#include "core/journal/handshake.h"
#include "core/journal/log_file.h"
#include "core/journal/reader.h"
#include "report/assemble.h"

namespace cuaudit::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds timeout{50};

class Reporter {
 public:
  Reporter(const fs::path& journal, Roster& roster)
      : roster_(roster), journal_(fs::absolute(journal)), options_(options_from_environment(environ).options) {
    if (!options_.fail_on) options_.fail_on = options_.require_verified ? FailOn::error : FailOn::never;
    try {
      accepted_ = report::load_accepted(options_);
    } catch (const std::invalid_argument& error) {
      complain(error.what());
    }
    try {
      check_outputs(options_, {});
    } catch (const std::invalid_argument& error) {
      complain(error.what());
      refused_outputs_ = true;
      for (auto* file :
           {&options_.text, &options_.json, &options_.sarif, &options_.junit, &options_.html, &options_.log})
        file->clear();
    }
  }

  [[nodiscard]] bool others_are_writing() const {
    const Paths files = journals();
    return std::any_of(files.begin(), files.end(),
                       [&](const fs::path& file) { return file != journal_ && journal::writer_is_alive(file); });
  }

  // Returns the status that the process is to exit with.
  int report() {
    int status = trouble_status;
    try {
      status = report_news();
    } catch (const std::exception& error) {
      complain(std::string("cannot report: ") + error.what());
    }
    return options_.fail_on == FailOn::never ? 0 : status;
  }

  // Removes only what the library wrote.
  void clean_up() const {
    std::error_code ignored;
    for (const fs::path& file : journals()) {
      journal::remove_events(file);
      if (options_.out.empty()) journal::remove_journal(file);
    }
    fs::remove(journal_.parent_path(), ignored);
  }

 private:
  [[nodiscard]] Paths journals() const { return journal::journals_in(journal_.parent_path()); }

  int report_news() {
    const std::optional<ProcessRecord> own =
        fs::exists(journal_) ? std::optional(journal::read_journal(journal_)) : std::nullopt;
    const int pid = own ? own->process.pid : getpid();
    Journals found(journals(), own && own->exited ? std::optional(Ending{own->exit_status}) : std::nullopt);
    roster_.stop();
    found.check_against(roster_);
    found.mark_running_writers();
    found.resolve(options_);
    const report::Report report = Journals(found).into_report(options_);
    const std::pair extent{report.totals.calls, report.diagnostics.size()};
    if (std::exchange(reported_, extent) == extent || (report::is_blank(report) && report.unchecked.empty())) return 0;
    const bool whole = found.write_log(options_, pid) && found.all_read() && !refused_outputs_;
    const int status = publish(report, options_, accepted_, pid);
    return whole ? status : trouble_status;
  }

  Roster& roster_;
  fs::path journal_;
  Options options_;
  report::Accepted accepted_;
  bool refused_outputs_ = false;                                   // the report then goes to standard error
  std::optional<std::pair<std::uint64_t, std::size_t>> reported_;  // calls and findings
};

// The process makes its journal after starting the reporter, and then sends one byte. It may die first.
bool journal_arrives(const fs::path& journal) {
  if (!fs::exists(journal)) std::getchar();
  if (fs::exists(journal)) return true;
  std::error_code ignored;
  fs::remove(fs::path(journal).replace_extension(journal::draft_extension), ignored);
  fs::remove(journal.parent_path(), ignored);
  return false;
}

// The reporter starts with all signals blocked, and with the program's files, whose pipes it would keep open.
void leave_program_behind() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::vector<int> files;
  for (const fs::directory_entry& file : fs::directory_iterator("/proc/self/fd"))
    files.push_back(std::stoi(file.path().filename()));
  for (const int file : files) {
    if (file > journal::inherited_registry) close(file);
  }
}

}  // namespace

int watch_command(const fs::path& journal) {
  // Batch systems signal every process of a job. This one ends soon after the program does.
  for (const int signal : {SIGPIPE, SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGXFSZ}) std::signal(signal, SIG_IGN);
  leave_program_behind();
  dup2(STDERR_FILENO, STDOUT_FILENO);  // where a report named "-" can still be seen
  Roster roster(fcntl(journal::inherited_registry, F_GETFD) < 0 ? -1 : journal::inherited_registry);
  if (!journal_arrives(journal)) return 0;
  journal::Handshake handshake(journal);
  Reporter reporter(journal, roster);
  bool asked = false;
  while (!asked && handshake.writer_is_alive()) asked = handshake.await_request(timeout);

  const bool outlived = reporter.others_are_writing();
  const int status = reporter.report();
  if (!outlived) reporter.clean_up();
  if (asked) handshake.answer(status);
  if (outlived) {
    while (reporter.others_are_writing()) std::this_thread::sleep_for(timeout);
    reporter.report();
    reporter.clean_up();
  }
  return 0;
}

}  // namespace cuaudit::cli
