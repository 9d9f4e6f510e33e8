#include "report/wording/summary.h"

#include <algorithm>
#include <set>

#include "core/model/format.h"
#include "report/diff/share.h"
#include "report/findings/groups.h"
#include "report/verdict.h"
#include "report/wording/coverage.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

// The last line itself lists what `diff` did not compare.
std::size_t explained_above(const Report& report) {
  return static_cast<std::size_t>(
      std::ranges::lower_bound(report.unchecked, Omission::not_compared, {}, &Unchecked::omission) -
      report.unchecked.begin());
}

std::string without_findings(const Report& report) {
  if (verdict_of(report) == RunVerdict::incomplete) {
    if (report.unchecked.front().omission == Omission::not_compared)
      return formatted("incomplete: no {}difference was found in what could be compared",
                       report.diagnostics.empty() ? "" : "new ");
    const std::string first = "incomplete: " + describe(report.unchecked.front(), report);
    const std::size_t others = explained_above(report) - 1;
    return others == 0 ? first : formatted("{}; see also the {} above", first, counted(others, "other reason"));
  }
  if (!report.comparison) return "no errors or warnings";
  return report.diagnostics.empty() ? "the runs agree" : "no new divergence";
}

std::string group_counts(const Report& report) {
  const std::vector<FindingGroup> groups = groups_in(report);
  std::vector<std::string> counts;
  for (const Level level : {Level::error, Level::warning}) {
    const auto count =
        std::count_if(groups.begin(), groups.end(), [&](const FindingGroup& f) { return f.level == level; });
    if (count > 0) counts.push_back(counted(static_cast<std::uint64_t>(count), name_of(level)));
  }
  if (counts.empty()) {
    counts.push_back(without_findings(report));
  } else if (!report.unchecked.empty() && report.unchecked.front().omission <= Omission::unfinished_process) {
    counts.push_back("and " + describe(report.unchecked.front(), report));
  }
  for (const Acceptance by : {Acceptance::suppression, Acceptance::baseline}) {
    const auto count =
        std::count_if(report.diagnostics.begin(), report.diagnostics.end(), [&](const Diagnostic& entry) {
          return entry.accepted == by && entry.level != Level::note &&
                 !(entry.cause && report.diagnostics[entry.cause->index].accepted);
        });
    if (count > 0)
      counts.push_back(formatted("{} {}", count, by == Acceptance::baseline ? "in the baseline" : "suppressed"));
  }
  return joined(counts, ", ");
}

std::string platform_of(const Report& report) {
  std::set<std::string> gpus;
  std::set<std::string> runtimes;
  for (const Process& process : report.processes) {
    if (!process.info.gpu.empty()) gpus.insert(process.info.gpu);
    if (!process.info.runtime.empty()) runtimes.insert("runtime " + process.info.runtime);
  }
  std::vector<std::string> parts(gpus.begin(), gpus.end());
  parts.insert(parts.end(), runtimes.begin(), runtimes.end());
  if (report.processes.size() > 1)
    parts.insert(parts.begin(), counted(report.processes.size(), "process", "processes"));
  return joined(parts, ", ");
}

}  // namespace

std::vector<Notice> notices_beside_summary(const Report& report) {
  std::vector<Notice> notices = all_notices(report);
  notices.erase(notices.begin() + static_cast<std::ptrdiff_t>(explained_above(report)),
                notices.begin() + std::ssize(report.unchecked));
  if (explained_above(report) == 0 || (report.processes.size() > 1 && !notices.front().processes.empty()))
    return notices;
  if (verdict_of(report) == RunVerdict::incomplete || report.unchecked.front().omission <= Omission::unfinished_process)
    notices.erase(notices.begin());
  return notices;
}

std::string summary_of(const Report& report) {
  std::vector<std::string> sentences{group_counts(report)};
  const Totals& totals = report.totals;
  if (report.comparison)
    return formatted("{}. {}.", sentences.front(), share_compared(*report.comparison, report.unchecked));
  if (report.scan) {
    sentences.push_back(
        formatted("{} in {}", counted(report.scan->calls, "CUDA call site"), counted(report.scan->files, "file")));
  } else if (report.copies.total() == 0 && totals.launches == 0) {
    sentences.push_back(counted(totals.calls, "CUDA call") + " seen, and no copy or launch");
  }
  if (report.copies.total() > 0) sentences.push_back(describe(report.copies));
  if (totals.launches > 0) {
    std::vector<std::string> rest;
    if (totals.captured_launches > 0) rest.push_back(formatted("{} captured into graphs", totals.captured_launches));
    if (totals.launches_after_fault > 0)
      rest.push_back(formatted("{} queued behind a fault", totals.launches_after_fault));
    if (totals.undecided_launches > 0) rest.push_back(formatted("{} may have run", totals.undecided_launches));
    if (report.unfinished_launches > 0) rest.push_back(formatted("{} not seen to finish", report.unfinished_launches));
    sentences.push_back(formatted("{} of {} launches ran{}", report.launches_run(), totals.launches,
                                  rest.empty() ? "" : "; " + joined(rest, ", ")));
  }
  if (totals.traced_launches > 0) {
    sentences.push_back(formatted("Traced {} of {}", counted(totals.traced_launches, "launch", "launches"),
                                  counted(totals.traced_kernels, "kernel")));
  }
  if (totals.untyped_buffers > 0)
    sentences.push_back(
        formatted("NaNs may be missed in {} of unknown type; see --type", counted(totals.untyped_buffers, "buffer")));
  if (std::string platform = platform_of(report); !platform.empty()) {
    if (platform.starts_with("runtime")) platform.front() = 'R';
    sentences.push_back(platform);
  }
  return formatted("{}.", joined(sentences, ". "));
}

}  // namespace cuaudit::report
