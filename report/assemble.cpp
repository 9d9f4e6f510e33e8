#include "report/assemble.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "core/model/format.h"
#include "report/findings/diagnose.h"
#include "report/findings/fingerprint.h"
#include "report/findings/merge.h"
#include "report/findings/omissions.h"
#include "report/findings/unverified.h"
#include "report/own_code.h"
#include "report/places.h"
#include "report/wording/coverage.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

// Finds the one element of a list that belongs to a key, keeping the order of first use.
template <class Item>
class Keyed {
 public:
  explicit Keyed(std::vector<Item>& items) : items_(&items) {}

  Item& find_or_add(std::string key, Item first) {
    const auto [slot, added] = index_of_.try_emplace(std::move(key), items_->size());
    if (added) items_->push_back(std::move(first));
    return (*items_)[slot->second];
  }

 private:
  std::vector<Item>* items_;
  std::unordered_map<std::string, std::size_t> index_of_;
};

void add(CopyCounts& counts, const CopyStats& stats) {
  for (std::size_t i = 0; i < counts.by_verdict.size(); i++) {
    counts.by_verdict.at(i) = plus(counts.by_verdict.at(i), stats.copies.at(i));
  }
  counts.bytes = plus(counts.bytes, stats.bytes);
  counts.verified_bytes = plus(counts.verified_bytes, stats.verified_bytes);
}

void add(Totals& sum, const Totals& more) {
  for (const auto count : {&Totals::calls, &Totals::launches, &Totals::refused_launches, &Totals::allocations,
                           &Totals::captured_launches, &Totals::launches_after_fault, &Totals::undecided_launches,
                           &Totals::traced_launches, &Totals::traced_kernels, &Totals::untyped_buffers}) {
    sum.*count = plus(sum.*count, more.*count);
  }
  sum.peak_device_bytes = std::max(sum.peak_device_bytes, more.peak_device_bytes);
}

void add_copy_sites(Keyed<CopySite>& sites, const ProcessRecord& record, bool with_values) {
  for (const CopyStats& stats : record.copies) {
    const auto at = location_of(site_of(record, stats.site));
    CopySite& site = sites.find_or_add(formatted("{} {}", name_of(stats.direction), place_key(at)),
                                       {.at = at, .direction = stats.direction});
    add(site.counts, stats);
    if (stats.copies.at(raw(Verdict::verified)) == 0) continue;
    site.digest = stats.digest;
    const auto values = record.values.find(stats.index);
    site.values = values != record.values.end() ? values->second : CopyValues{};
    const std::size_t size = with_values ? std::min<std::size_t>(stats.sample_size, stats.sample.size()) : 0;
    site.first_bytes.assign(stats.sample.begin(), stats.sample.begin() + size);
  }
}

void add_buffers(Keyed<PlacedHistory>& buffers, const ProcessRecord& record) {
  for (const auto& [id, stored] : record.buffers) {
    PlacedHistory history = history_of(record, stored);
    std::string key = joined(history_lines(history), "\n");
    history.alike = 0;
    buffers.find_or_add(std::move(key), std::move(history)).alike++;
  }
}

void add_kernels(Keyed<KernelRow>& kernels, const ProcessRecord& record) {
  for (const auto& [kernel, count] : record.launches) {
    const std::string name(kernel_of(record, kernel));
    KernelRow& row = kernels.find_or_add(name, {name});
    row.launches = plus(row.launches, count);
  }
}

// Without the command, only the processes' own records say how the program ended. Returns whether it failed.
bool infer_ending(Report& report, std::span<const ProcessRecord> records) {
  for (const ProcessRecord& record : records) {
    if (record.exit_status != 0 && !report.ending) report.ending = {.status = record.exit_status};
  }
  return report.ending || std::ranges::any_of(records, &ProcessRecord::was_killed);
}

}  // namespace

Report assemble(std::vector<ProcessRecord> records, const Options& options, std::optional<Ending> ending) {
  std::stable_sort(records.begin(), records.end(), [](const ProcessRecord& a, const ProcessRecord& b) {
    return std::tie(a.process.rank, a.process.host, a.process.pid) <
           std::tie(b.process.rank, b.process.host, b.process.pid);
  });
  Report report{.ending = ending, .source_root = find_source_root(options.source_root)};
  report.of_children = records.size() > 1;
  const bool failed = ending ? ending->failed() : infer_ending(report, records);
  if (!records.empty()) make_relative(report.program = records.front().process.program, report.source_root);
  Merger merger;
  Keyed copy_sites(report.copy_sites);
  Keyed buffers(report.buffers);
  Keyed kernels(report.kernels);
  Keyed notices(report.notices);
  for (ProcessRecord& record : records) {
    const ProcessIndex process = report.processes.size();
    if (!options.command_lines) record.process.hide_arguments();
    report.processes.push_back({record.process, record.exited, record.totals, record.memory});
    place_in_own_code(record, options, report.source_root);
    merger.add(diagnose(record, failed), process);
    if (options.require_verified) merger.add(unverified_copies(record), process);
    add(report.totals, record.totals);
    if (record.left_launches_unfinished())
      report.unfinished_launches = plus(report.unfinished_launches, plus(record.running.count, record.running.queued));
    report.totals.calls = plus(report.totals.calls, record.open_calls.size());
    for (const CopyStats& stats : record.copies) add(report.copies, stats);
    for (const std::string& text : notices_of(record)) {
      auto& processes = notices.find_or_add(text, {text}).processes;
      if (processes.empty() || processes.back() != process) processes.push_back(process);
    }
    if (is_itemised(options)) {
      add_copy_sites(copy_sites, record, options.values);
      add_buffers(buffers, record);
      add_kernels(kernels, record);
    }
  }
  report.diagnostics = std::move(merger).take();
  add_omissions(report, records, options);
  assign_fingerprints(report.diagnostics);
  return report;
}

void raise_nothing_audited(Report& report) {
  report.diagnostics.push_back({
      .rule = Rule::nothing_audited,
      .level = info(Rule::nothing_audited).level,
      .kind = "nothing-audited",
      .message = "no process of the run made a CUDA call that could be seen",
      .details = {{"the program may not use CUDA, may have ended before it did, or may clear LD_PRELOAD"}},
      .help = "run `cuaudit doctor PROGRAM`, or pass --allow-no-cuda if this run needs no CUDA",
  });
  assign_fingerprints(report.diagnostics);
}

}  // namespace cuaudit::report
