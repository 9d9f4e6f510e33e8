#include "report/diff/compared.h"

#include <algorithm>

#include "core/model/format.h"
#include "report/diff/divergence_wording.h"
#include "report/findings/fingerprint.h"
#include "report/own_code.h"
#include "report/places.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

using compare::Both;
using compare::Comparison;
using compare::Trace;

std::vector<Diagnostic> up_to_first_new(const compare::Differences& differences, const Comparison& comparison,
                                        const Accepted& accepted) {
  std::vector<Diagnostic> all;
  for (const compare::Divergence& each : comparison.divergences) all.push_back(diagnostic_for(differences, each));
  assign_fingerprints(all);
  const std::vector<bool> in_baseline = accepted.baseline.accepts(all);
  for (std::size_t i = 0; i < all.size(); i++) {
    const auto matches = [&](const Suppression& suppression) { return suppression.matches(all[i]); };
    if (in_baseline[i] || std::ranges::any_of(accepted.suppressions, matches)) continue;
    const auto others = static_cast<std::uint64_t>(
        std::count_if(comparison.divergences.begin() + static_cast<std::ptrdiff_t>(i) + 1, comparison.divergences.end(),
                      [](const compare::Divergence& each) { return each.steps[1] != compare::no_index; }));
    if (others != 0)
      all[i].details.push_back(
          {formatted("outputs also differ at {}, perhaps through the host", counted(others, "other line"))});
    all.resize(i + 1);
  }
  return all;
}

void add_notices(Report& report, const Both<Trace>& traces, const Comparison& comparison) {
  const auto say = [&](std::string text) { report.notices.push_back({std::move(text)}); };
  for (std::size_t run = 0; run < 2; run++) {
    const Trace& trace = traces.at(run);
    if (!trace.has_summaries && std::ranges::any_of(trace.labels, &compare::Label::is_launch)) {
      say(
          formatted("{} has no comparable --deep summaries, so only copies were compared, bit for bit, and no kernel "
                    "can be named",
                    trace.name));
    }
    if (const compare::Index first = comparison.first_extra.at(run); first != compare::no_index) {
      say(formatted("only {} has {}; the first is {} at {}", trace.name, counts_phrase(comparison.extra.at(run)),
                    step_phrase(trace, first), brief_place(place_of(site_of(trace, first)))));
    }
  }
}

// Indexed by compare::Gap.
constexpr auto gap_reasons = spelled(
    "a log was made without --deep", "a buffer was not read", "no output was seen", "the buffer holds several arrays",
    "the data holds addresses", "other streams or threads wrote the buffer", "--tolerance needs the buffer's type",
    "a copy has no digest", "a copy's arrival was not verified", "the order is unknown in another stream or thread");
static_assert(gap_reasons.size() == compare::gap_count);

// What keeps a log from standing for a whole, successful run.
void add_omissions(Report& report, const Trace& trace) {
  const auto add_if_calls_are_missing = [&](const Unchecked& each) {
    if (each.omission <= Omission::lost_record || each.omission == Omission::no_calls_followed ||
        each.omission == Omission::unseen_calls)
      report.add(each);
  };
  if (trace.cut) report.add({Omission::lost_record, trace.name + " is cut off, so some of its calls are missing"});
  std::ranges::for_each(trace.unchecked, add_if_calls_are_missing);
  for (const ProcessRecord& record : trace.processes) std::ranges::for_each(record.unchecked, add_if_calls_are_missing);
  if ((trace.ending && trace.ending->failed()) || !failed_processes(trace).empty())
    report.add({Omission::program_failed, formatted("in {}, {}", trace.name, ending_phrase(trace))});
}

}  // namespace

Report compared_report(Both<Trace>& traces, std::optional<double> tolerance, const Options& options,
                       const Accepted& accepted) {
  Report report{.source_root = find_source_root(options.source_root)};
  for (Trace& trace : traces) {
    for (ProcessRecord& record : trace.processes) {
      if (!options.command_lines) record.process.hide_arguments();
      place_in_own_code(record, options, report.source_root);
    }
  }
  for (const ProcessRecord& record : traces[1].processes)
    report.processes.push_back({record.process, record.exited, record.totals});
  report.of_children = report.processes.size() > 1;
  make_relative(report.program = traces[1].name, report.source_root);

  const compare::Differences differences(traces, tolerance);
  Comparison comparison = compare_runs(differences);
  report.diagnostics = up_to_first_new(differences, comparison, accepted);
  add_notices(report, traces, comparison);
  const std::uint64_t extra = comparison.extra[0].total() + comparison.extra[1].total();
  if (comparison.compared.total() == 0 && comparison.divergences.empty() &&
      (extra != 0 || !are_alike_without_data(traces[0], traces[1]))) {
    report.add({Omission::no_calls_followed, "the logs have no launch or copy that could be compared"});
  }
  for (const Trace& trace : traces) add_omissions(report, trace);
  ComparisonCounts& counts =
      report.comparison.emplace(ComparisonCounts{.launches = comparison.compared.launches,
                                                 .copies = comparison.compared.copies,
                                                 .within_tolerance = comparison.within_tolerance.total(),
                                                 .unmatched = extra,
                                                 .tolerance = tolerance,
                                                 .launch_differences = std::move(comparison.launch_differences)});
  for (std::size_t skip_reason = 0; skip_reason < compare::gap_count; skip_reason++) {
    const std::uint64_t count = comparison.not_compared.at(skip_reason).total();
    if (count != 0) report.add({Omission::not_compared, std::string(gap_reasons.at(skip_reason)), count});
    counts.not_compared += count;
  }
  if (extra != 0) report.add({Omission::not_compared, "only one run has the call", extra});
  return report;
}

}  // namespace cuaudit::report
