// `cuaudit PROGRAM`: runs a process tree under the library and reports on it once.

#include <algorithm>
#include <csignal>
#include <thread>

#include "cli/child.h"
#include "cli/commands.h"
#include "cli/journal_folder.h"
#include "cli/journals.h"
#include "cli/messages.h"
#include "cli/output_file.h"
#include "cli/program_environment.h"
#include "cli/publish.h"
#include "cli/watchdog.h"
#include "core/journal/handshake.h"
#include "core/journal/log_file.h"
#include "core/journal/reader.h"

namespace cuaudit::cli {
namespace {

// `published` runs once the reports are written, before anything that they were made from is removed.
int report_on(const Paths& files, const Roster& roster, const ProgramRun& run, const Options& options,
              const report::Accepted& accepted, const std::function<void()>& published) {
  Journals journals(files, run.ending);
  journals.check_against(roster);
  journals.mark_running_writers();
  journals.resolve(options);
  const bool logged = journals.write_log(options, run.pid);
  const bool whole = logged && journals.all_read();
  const int status = publish_run(std::move(journals).into_report(options), options, accepted, run.pid);
  published();
  if (logged) {
    for (const auto& file : files) journal::remove_events(file);
  }
  return whole ? status : trouble_status;
}

// The program dies with the command, but takes a moment to. Its children may live on.
void report_after_kill(const JournalFolder& folder, const Options& options) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  Paths files;
  do {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    files = journal::journals_in(folder.path());
  } while (std::any_of(files.begin(), files.end(), journal::writer_is_alive) &&
           std::chrono::steady_clock::now() < deadline);
  if (const auto first = std::ranges::find_if_not(files, journal::is_unwritten); first != files.end()) {
    const ProgramRun run{journal::read_journal(*first).process.pid, {.signal = SIGKILL}};
    report_on(files, Roster(-1), run, options, report::load_accepted(options), [] {});
  }
  std::cout.flush();
  folder.clean_up();
}

Ending audit_program(const Invocation& invocation) {
  const Options& options = invocation.options;
  const JournalFolder folder(options.out);  // first, since reports may be bound for the folder of --out
  Watchdog watchdog([&] { report_after_kill(folder, options); });
  const report::Accepted accepted = prepare(options, std::span(invocation.operands).first(1));

  export_variables(invocation, folder.path());

  Roster roster(journal::open_registry(folder.path().native()));
  const ProgramRun run = run_program(invocation.operands);
  roster.stop();
  int report_status = trouble_status;
  try {
    report_status =
        report_on(journal::journals_in(folder.path()), roster, run, options, accepted, [&] { watchdog.dismiss(); });
  } catch (const std::exception& error) {
    complain(std::string("cannot report: ") + error.what());
  }
  return {run.ending.status != 0 ? run.ending.status : report_status, run.ending.signal};
}

}  // namespace

int run_command(const Invocation& invocation) {
  try {
    const Ending ending = audit_program(invocation);
    if (ending.signal != 0) die_by(ending.signal);
    return ending.status;
  } catch (const StartError& error) {
    complain(error.what());
    return error.code() == std::errc::no_such_file_or_directory ? 127 : 126;  // as a shell does
  }
}

}  // namespace cuaudit::cli
