// `cuaudit diff`: finds where two logged runs differ.
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "cli/commands.h"
#include "cli/log_input.h"
#include "cli/publish.h"
#include "core/compare/trace_builder.h"
#include "report/diff/compared.h"
#include "report/progress.h"

namespace cuaudit::cli {
namespace {

constexpr unsigned mebibyte_bits = 20;

// `progress` may be null.
compare::Trace read_trace(LogInput& log, report::ProgressLine* progress) {
  constexpr std::uint64_t events_between_updates = 4096;
  compare::TraceBuilder builder;
  std::uint64_t events = 0;
  const auto feed = [&](const Event& event) {
    builder.feed(event);
    if (progress != nullptr && ++events % events_between_updates == 0)
      progress->advance_to(log.position() >> mebibyte_bits);
  };
  std::optional<Ending> ending;
  std::vector<Unchecked> unchecked;
  const journal::LogEnding log_ending =
      log.read({[&](ProcessRecord record) { builder.begin_process(std::move(record)); }, feed,
                [&](Ending ended) { ending = ended; }, [&](const Unchecked& each) { unchecked.push_back(each); }});
  compare::Trace trace = std::move(builder).finish();
  trace.ending = ending;
  trace.cut |=
      std::ranges::any_of(unchecked, [](const Unchecked& each) { return each.omission <= Omission::lost_record; });
  trace.unchecked = std::move(unchecked);
  trace.cut |= log_ending != journal::LogEnding::whole;
  return trace;
}

}  // namespace

int diff_command(const Invocation& invocation) {
  const report::Accepted accepted = prepare_without_log(invocation);
  std::array logs{LogInput(invocation.operands.front()), LogInput(invocation.operands.back())};
  // A second arena reserves 128 MiB of addresses. Under `ulimit -v`, glibc would try that again at every allocation.
  mallopt(M_ARENA_MAX, 1);
  // Both are read at once, so the longer shows how far they are.
  const std::size_t longer = logs[1].size() > logs[0].size() ? 1 : 0;
  std::array<compare::Trace, 2> traces;
  {
    report::ProgressLine progress("comparing the logs, MiB", logs.at(longer).size() >> mebibyte_bits);
    auto other = std::async(read_trace, std::ref(logs.at(1 - longer)), nullptr);
    traces.at(longer) = read_trace(logs.at(longer), &progress);
    traces.at(1 - longer) = other.get();
  }
  for (std::size_t i = 0; i < traces.size(); i++) traces.at(i).name = invocation.operands.at(i);
  return publish(report::compared_report(traces, invocation.tolerance, invocation.options, accepted),
                 invocation.options, accepted, getpid());
}

}  // namespace cuaudit::cli
