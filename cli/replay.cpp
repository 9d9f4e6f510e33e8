// `cuaudit replay`: judges a call log again.
#include "core/rules/engine/replay.h"

#include "cli/commands.h"
#include "cli/log_input.h"
#include "cli/publish.h"
#include "report/assemble.h"

namespace cuaudit::cli {
namespace {

report::Report replay_log(LogInput& log, const Options& options) {
  std::vector<ProcessRecord> records;
  std::optional<rules::Replay> replay;
  const auto begin_process = [&](ProcessRecord record) {
    replay.reset();  // before the record that it writes to moves
    replay.emplace(records.emplace_back(std::move(record)));
  };
  std::optional<Ending> program_ending;
  std::vector<Unchecked> lost;
  const journal::LogEnding ending =
      log.read({begin_process, [&](const Event& event) { replay->feed(event); },
                [&](Ending ended) { program_ending = ended; }, [&](const Unchecked& each) { lost.push_back(each); }});
  replay.reset();
  if (ending != journal::LogEnding::whole) {
    if (records.empty()) records.emplace_back();
    // A finding that says "never" may be withdrawn by a line that is lost.
    if (ending == journal::LogEnding::cut_inside_process) records.back().exited = false;
    lost.push_back({Omission::lost_record, "the log was cut off, so later calls are missing"});
  }
  report::Report report = report::assemble(std::move(records), options, program_ending);
  for (const Unchecked& each : lost) report.add(each);
  return report;
}

}  // namespace

int replay_command(const Invocation& invocation) {
  const report::Accepted accepted = prepare_without_log(invocation);
  LogInput log(invocation.operands.front());
  return publish_run(replay_log(log, invocation.options), invocation.options, accepted);
}

}  // namespace cuaudit::cli
