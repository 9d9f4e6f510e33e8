#include "report/findings/omissions.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "core/model/format.h"
#include "report/findings/unverified.h"
#include "report/places.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

// Those that the level of a failed call depends on.
std::set<std::string> lost_binaries(const ProcessRecord& record) {
  std::set<std::string> paths;
  for (const Finding& finding : record.findings) {
    if (finding.count == 0 || !finding.failure) continue;
    if (!finding.failure->chevrons) paths.insert(site_of(record, finding.site).lost_binary);
    for (const SiteId reader : finding.failure->readers) paths.insert(site_of(record, reader).lost_binary);
  }
  paths.erase("");
  return paths;
}

void add_process(Report& report, const ProcessRecord& record, ProcessIndex process) {
  const auto add = [&](Omission omission, std::string reason) { report.add({omission, std::move(reason)}, process); };
  for (const Unchecked& each : record.unchecked) report.add(each, process);
  if (record.cut) add(Omission::lost_record, "a journal was cut off, so later calls and findings are missing");
  for (const std::string& path : lost_binaries(record)) add(Omission::lost_binary, path);
  for (const OpenCall& call : record.open_calls) {
    add(Omission::unfinished_calls,
        describe(Remark{call.api, place_of(site_of(record, call.site))}) + " was in progress when the process ended");
  }
  const bool ending_says_so = report.processes.size() == 1 && report.ending && report.ending->failed();
  if (record.still_running) {
    add(Omission::unfinished_process, "a process was still running, so its later calls are not in this report");
  } else if (record.was_killed() && !ending_says_so) {
    add(Omission::unfinished_process, "a process did not run to its end");
  }
}

void add_copies(Report& report) {
  const bool mismatch_is_shown = std::ranges::any_of(report.diagnostics, [](const Diagnostic& each) {
    return (each.rule == Rule::noop_copy || each.rule == Rule::corrupt_copy) && each.level != Level::note;
  });
  for (std::size_t i = 0; i < report.copies.by_verdict.size(); i++) {
    const auto verdict = static_cast<Verdict>(i);
    const char* reason =
        verdict == Verdict::mismatch && !mismatch_is_shown ? "the ends differ" : why_unverified(verdict);
    if (const auto count = report.copies.by_verdict.at(i); count != 0 && reason != nullptr)
      report.add({Omission::unverified_copies, reason, count});
  }
}

void add_unmatched_selectors(Report& report, std::span<const ProcessRecord> records) {
  std::map<std::string, bool> matched;
  for (const ProcessRecord& record : records) {
    for (const Selector& selector : record.process.selectors) matched[selector.option] |= selector.matched;
  }
  for (const auto& [option, anywhere] : matched) {
    if (!anywhere) report.add({Omission::unmatched_option, option});
  }
}

}  // namespace

void add_omissions(Report& report, std::span<const ProcessRecord> records, const Options& options) {
  for (ProcessIndex i = 0; i < records.size(); i++) add_process(report, records[i], i);
  if (const auto& ending = report.ending; ending && ending->failed()) {
    report.add({Omission::program_failed,
                ending->signal != 0
                    ? formatted("the program was killed by signal {} ({})", ending->signal, strsignal(ending->signal))
                    : formatted("the program exited with status {}", ending->status)});
  }
  const auto is_blind = [](const ProcessRecord& record) {
    return std::ranges::any_of(record.findings, [](const Finding& each) {
      return each.count != 0 && std::holds_alternative<facts::DriverNotStarted>(each.facts);
    });
  };
  if (!options.allow_no_cuda && std::ranges::any_of(records, is_blind))
    report.add({Omission::no_calls_followed, "the program is stripped, its runtime is static, and CUDA did not start"});
  add_copies(report);
  add_unmatched_selectors(report, records);
}

}  // namespace cuaudit::report
