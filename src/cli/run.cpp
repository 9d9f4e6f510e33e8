// `cuaudit PROGRAM`: runs a process tree under the library and reports on it once.
#include <spdlog/fmt/fmt.h>

#include <cstring>

#include "cli/child.h"
#include "cli/commands.h"
#include "cli/journal_folder.h"
#include "cli/journals.h"
#include "cli/messages.h"
#include "cli/output_file.h"
#include "cli/program_environment.h"
#include "cli/publish.h"
#include "journal/log_file.h"
#include "journal/reader.h"

namespace cuaudit::cli {
namespace {

int report_on(const JournalFolder& folder, const Ending& ending, const Options& options, const report::Known& known) {
  const Paths files = journal::journals_in(folder.path());
  Journals journals(files);
  journals.mark_running_writers();
  journals.resolve(options);
  const bool logged = journals.write_log(options, ending.pid);
  if (logged) {
    for (const auto& file : files) journal::remove_events(file);
  }
  const bool whole = logged && journals.all_read();
  report::Report report = std::move(journals).into_report(options);
  if (ending.signal != 0) {
    report.notices.push_back(
        {fmt::format("the program was killed by signal {} ({})", ending.signal, strsignal(ending.signal))});
  }
  const int status = publish_run(std::move(report), options, known, ending.pid);
  return whole ? status : trouble_status;
}

Ending audit_program(const Invocation& invocation) {
  const Options& options = invocation.options;
  const JournalFolder folder(options.out);  // first, since reports may be bound for the folder of --out
  const report::Known known = prepare(options);
  OutputFile{"log", options.log}.check();
  export_variables(invocation, folder.path());

  Ending ending = run_program(invocation.operands);
  int verdict = trouble_status;
  try {
    verdict = report_on(folder, ending, options, known);
  } catch (const std::exception& error) {
    complain(std::string("cannot report: ") + error.what());
  }
  if (ending.status == 0) ending.status = verdict;
  return ending;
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
