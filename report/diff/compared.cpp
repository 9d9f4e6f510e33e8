#include "report/diff/compared.h"

#include <algorithm>

#include "core/model/format.h"
#include "report/diff/divergence_wording.h"
#include "report/findings/fingerprint.h"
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
    if (trace.cut) say(trace.name + " is cut off, so its later calls are missing");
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
  if (comparison.compared.total() == 0 && comparison.divergences.empty())
    say("the logs have no launch or copy that could be compared");
}

}  // namespace

Report compared_report(Both<Trace>& traces, std::optional<double> tolerance, const Options& options,
                       const Accepted& accepted) {
  Report report{.source_root = find_source_root(options.source_root)};
  for (Trace& trace : traces) {
    for (ProcessRecord& record : trace.processes) {
      if (!options.command_lines) record.process.hide_arguments();
      for (auto& [id, site] : record.sites) make_relative(site, report.source_root);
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
  const bool has_verdict = comparison.compared.total() != 0 || !comparison.divergences.empty() ||
                           (extra == 0 && are_alike_without_data(traces[0], traces[1]));
  if (traces[0].cut || traces[1].cut) report.add({Omission::lost_record, "a log is cut off"});
  if (!has_verdict) report.add({Omission::no_calls_followed, "nothing could be compared"});
  std::uint64_t not_compared = 0;
  for (const compare::Counts counts : comparison.not_compared) not_compared += counts.total();
  report.comparison = {comparison.compared.launches,
                       comparison.compared.copies,
                       comparison.within_tolerance.total(),
                       not_compared,
                       extra,
                       tolerance,
                       std::move(comparison.launch_differences)};
  return report;
}

}  // namespace cuaudit::report
