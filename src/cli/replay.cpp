// `cuaudit replay`: judges a call log again.
#include "audit/replay.h"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "cli/commands.h"
#include "cli/publish.h"
#include "journal/log_file.h"
#include "journal/reader.h"
#include "report/assemble.h"

namespace cuaudit::cli {
namespace {

report::Report replay_log(std::istream& in, const Options& options) {
  std::vector<Ledger> ledgers;
  std::optional<audit::Replay> replay;
  const auto begin_process = [&](Ledger ledger) {
    replay.reset();  // before the ledger that it writes to moves
    replay.emplace(ledgers.emplace_back(std::move(ledger)));
  };
  const journal::LogEnding ending =
      journal::read_log(in, {begin_process, [&](const Event& event) { replay->feed(event); }});
  replay.reset();
  if (ending != journal::LogEnding::whole) {
    if (ledgers.empty()) ledgers.emplace_back();
    // A finding that says "never" may be answered by a line that is lost.
    if (ending == journal::LogEnding::cut_inside_process) ledgers.back().exited = false;
    ledgers.back().process.gaps.emplace_back("the log was cut off, so later calls are missing");
  }
  report::Report report = report::assemble(std::move(ledgers), options);
  report.lacks_records |= ending != journal::LogEnding::whole;
  return report;
}

}  // namespace

int replay_command(const Invocation& invocation) {
  const report::Known known = prepare(invocation.options);
  const std::string& log = invocation.operands.front();
  std::ifstream in(log, std::ios::binary);
  if (!in) throw std::system_error(errno, std::generic_category(), log);
  if (std::filesystem::is_directory(log)) {
    throw std::invalid_argument(log + " is a folder, not a log; `cuaudit report` reads folders of journals");
  }
  try {
    return publish_run(replay_log(in, invocation.options), invocation.options, known);
  } catch (const journal::FormatError& error) {
    throw std::invalid_argument(log + ": " + error.what());
  }
}

}  // namespace cuaudit::cli
