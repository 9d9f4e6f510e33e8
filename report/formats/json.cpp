// The report for programs. schema/report.schema.json describes it.

#include "core/json/value.h"
#include "core/model/format.h"
#include "core/model/libraries.h"
#include "report/formats/formats.h"
#include "report/verdict.h"
#include "report/wording/coverage.h"
#include "report/wording/summary.h"

namespace cuaudit::report {
namespace {

using Json = json::Value;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json frame_json(const Frame& frame) {
  return Json::object({{"file", text_or_null(frame.file)},
                       {"line", frame.line > 0 ? Json(frame.line) : Json()},
                       {"function", text_or_null(frame.function)},
                       {"module", text_or_null(frame.module)},
                       {"offset", frame.offset}});
}

Json kernel_location_json(const KernelLocation& inside) {
  Json object = frame_json(inside.frame);
  object.add("source", text_or_null(inside.frame.source));
  object.add("inlined_at", Json::array(inside.inlined_at, frame_json));
  return object;
}

Json place_json(const std::optional<Frame>& place) { return place ? frame_json(*place) : Json(); }

Json place_json(const std::optional<Place>& place) { return place ? frame_json(place->frame) : Json(); }

Json via_json(const std::optional<Place>& place) { return Json::array(place.value_or(Place{}).via, frame_json); }

Json remark_json(const Remark& remark) {
  return Json::object({{"text", remark.text}, {"location", place_json(remark.at)}, {"via", via_json(remark.at)}});
}

Json path_json(const CallPath& path) {
  return Json::object(
      {{"callers", Json::array(path.callers, frame_json)}, {"count", path.count}, {"fingerprint", path.fingerprint}});
}

Json paths_json(const Diagnostic& entry) {
  std::vector<CallPath> paths{{entry.callers, entry.count, entry.fingerprint}};
  for (const CallPath& path : entry.other_paths) {
    paths.front().count -= path.count;
    paths.push_back(path);
  }
  return Json::array(paths, path_json);
}

Json ending_json(const Ending& ending) {
  return Json::object({{"status", ending.signal == 0 ? Json(ending.status) : Json()},
                       {"signal", ending.signal != 0 ? Json(ending.signal) : Json()}});
}

Json step_json(const PlacedStep& placed) {
  const Step& step = placed.step;
  return Json::object({{"action", name_of(step.action)},
                       {"location", place_json(placed.at)},
                       {"via", via_json(placed.at)},
                       {"kernel", text_or_null(placed.kernel)},
                       {"verdict", is_copy(step.action) ? Json(name_of(step.verdict)) : Json()},
                       {"stream", step.stream > 0 ? Json(step.stream) : Json()},
                       {"count", step.count},
                       {"offset", step.offset},
                       {"bytes", step.bytes}});
}

Json history_json(const PlacedHistory& history) {
  return Json::object({{"memory", name_of(history.memory)},
                       {"bytes", history.size},
                       {"name", text_or_null(history.name)},
                       {"count", history.alike},
                       {"steps", Json::array(history.steps, step_json)},
                       {"omitted_steps", history.omitted}});
}

Json entry_json(const Report& report, DiagnosticIndex index) {
  const Diagnostic& entry = report.diagnostics[index];
  std::vector<int> ranks;
  for (const ProcessIndex process : entry.processes) {
    const int rank = report.processes[process].info.rank;
    if (rank >= 0 && (ranks.empty() || ranks.back() != rank)) ranks.push_back(rank);
  }
  return Json::object({{"id", index + 1},
                       {"rule", info(entry.rule).id},
                       {"kind", entry.kind},
                       {"severity", name_of(entry.level)},
                       {"message", entry.message},
                       {"count", entry.count},
                       {"caused_by", entry.cause ? Json(entry.cause->index + 1) : Json()},
                       {"link", entry.cause ? Json(name_of(entry.cause->link)) : Json()},
                       {"fingerprint", entry.fingerprint},
                       {"location", place_json(entry.location)},
                       {"kernel_locations", Json::array(entry.kernel_locations, kernel_location_json)},
                       {"callers", Json::array(entry.callers, frame_json)},
                       {"skipped", Json::array(entry.skipped, frame_json)},
                       {"native", Json::array(entry.native, frame_json)},
                       {"test", text_or_null(entry.test)},
                       {"call_paths", paths_json(entry)},
                       {"source", text_or_null(entry.source)},
                       {"details", Json::array(entry.details, remark_json)},
                       {"help", text_or_null(entry.help)},
                       {"kernel", text_or_null(entry.kernel)},
                       {"label", text_or_null(entry.label)},
                       {"api", text_or_null(entry.api)},
                       {"status", entry.status ? Json(status_name(entry.api, *entry.status)) : Json()},
                       {"buffer", entry.history ? history_json(*entry.history) : Json()},
                       {"injected", entry.injected},
                       {"last_failure", entry.last_failure},
                       {"processes", Json::array(entry.processes)},
                       {"ranks", Json::array(ranks)},
                       {"accepted_by", entry.accepted ? Json(name_of(*entry.accepted)) : Json()}});
}

Json entries_json(const Report& report, bool accepted) {
  std::vector<Json> entries;
  for (DiagnosticIndex i = 0; i < report.diagnostics.size(); i++) {
    if (report.diagnostics[i].accepted.has_value() == accepted) entries.push_back(entry_json(report, i));
  }
  return Json::array(entries);
}

Json counts_json(const CopyCounts& counts) {
  Json unverified = Json::object({});
  for (std::size_t i = raw(Verdict::verified) + 1; i < counts.by_verdict.size(); i++) {
    unverified.add(names_of<Verdict>.at(i), counts.by_verdict.at(i));
  }
  return Json::object({{"total", counts.total()},
                       {"verified", counts.verified()},
                       {"unverified", unverified},
                       {"bytes", counts.bytes},
                       {"verified_bytes", counts.verified_bytes}});
}

Json statistics_json(const Statistics& statistics) {
  if (statistics.count == 0) return {};
  const bool has_finite = plus(statistics.nans, statistics.infinities) < statistics.count;
  const auto finite = [&](double value) { return has_finite ? Json(value) : Json(); };
  return Json::object({{"count", statistics.count},
                       {"zeros", statistics.zeros},
                       {"nans", statistics.nans},
                       {"infinities", statistics.infinities},
                       {"minimum", finite(statistics.minimum)},
                       {"maximum", finite(statistics.maximum)},
                       {"mean", finite(statistics.mean)}});
}

Json copy_site_json(const CopySite& site) {
  return Json::object(
      {{"location", place_json(site.at)},
       {"direction", name_of(site.direction)},
       {"copies", counts_json(site.counts)},
       {"digest", site.digest ? Json(formatted("{:016x}", raw(*site.digest))) : Json()},
       {"first_bytes", text_or_null(hexadecimal(site.first_bytes, ""))},
       {"element", site.values.element != Element::unknown ? Json(name_of(site.values.element)) : Json()},
       {"figures", statistics_json(site.values.statistics)}});
}

Json process_json(const Process& process) {
  const ProcessInfo& about = process.info;
  return Json::object({{"host", text_or_null(about.host)},
                       {"pid", about.pid},
                       {"rank", about.rank >= 0 ? Json(about.rank) : Json()},
                       {"program", text_or_null(about.program)},
                       {"command", Json::array(about.command)},
                       {"gpu", text_or_null(about.gpu)},
                       {"runtime", text_or_null(about.runtime)},
                       {"exited", process.exited},
                       {"calls", process.totals.calls},
                       {"peak_device_bytes", process.totals.peak_device_bytes}});
}

Json notice_json(const Notice& notice) {
  return Json::object({{"text", notice.text}, {"processes", Json::array(notice.processes)}});
}

Json unchecked_json(const UncheckedEntry& entry, const Report& report) {
  return Json::object({{"what", name_of(entry.omission)},
                       {"reason", entry.reason},
                       {"count", entry.count},
                       {"text", describe(entry, report)},
                       {"processes", Json::array(entry.processes)}});
}

Json scan_json(const ScanCounts& scan) {
  return Json::object({{"files", scan.files}, {"call_sites", scan.calls}, {"undecided", scan.undecided}});
}

Json comparison_json(const ComparisonCounts& counts) {
  return Json::object({{"launches", counts.launches},
                       {"copies", counts.copies},
                       {"within_tolerance", counts.within_tolerance},
                       {"not_compared", counts.not_compared},
                       {"unmatched", counts.unmatched},
                       {"tolerance", counts.tolerance ? Json(*counts.tolerance) : Json()}});
}

}  // namespace

std::string to_json(const Report& report, const Options& options) {
  const Totals& totals = report.totals;
  const Json whole = Json::object({
      {"schema", json_schema_version},
      {"version", CUAUDIT_VERSION},
      {"summary", summary_of(report)},
      {"verdict", name_of(verdict_of(report))},
      {"unchecked",
       Json::array(report.unchecked, [&](const UncheckedEntry& each) { return unchecked_json(each, report); })},
      {"complete", !report.audit_failed()},
      {"ending", report.ending ? ending_json(*report.ending) : Json()},
      {"findings", entries_json(report, false)},
      {"accepted", entries_json(report, true)},
      {"copies", counts_json(report.copies)},
      {"calls", totals.calls},
      {"launches", Json::object({{"total", totals.launches},
                                 {"ran", report.launches_run()},
                                 {"refused", totals.refused_launches},
                                 {"captured", totals.captured_launches},
                                 {"traced", totals.traced_launches},
                                 {"traced_kernels", totals.traced_kernels},
                                 {"after_fault", totals.launches_after_fault}})},
      {"untyped_buffers", totals.untyped_buffers},
      {"copy_sites", options.copies || options.values ? Json::array(report.copy_sites, copy_site_json) : Json()},
      {"buffers", options.copies ? Json::array(report.buffers, history_json) : Json()},
      {"processes", Json::array(report.processes, process_json)},
      {"notices", Json::array(all_notices(report), notice_json)},
      {"unused_suppressions", Json::array(report.unused_suppressions)},
      {"scan", report.scan ? scan_json(*report.scan) : Json()},
      {"comparison", report.comparison ? comparison_json(*report.comparison) : Json()},
  });
  return whole.indented();
}

}  // namespace cuaudit::report
