#include "report/scanned.h"

#include <algorithm>
#include <tuple>

#include "core/model/apis.h"
#include "report/binary/scan.h"
#include "report/findings/fingerprint.h"
#include "report/findings/merge.h"
#include "report/places.h"
#include "report/progress.h"

namespace cuaudit::report {
namespace {

std::string message_for(const ScannedCall& call, const std::string& api) {
  const std::string launch =
      call.site.kernel.empty() ? "this launch" : "the launch of kernel `" + call.site.kernel + "`";
  if (call.site.status == StatusUse::ignored) {
    return call.launch ? "no check follows " + launch : "the status of " + api + " is never read";
  }
  return "the analysis could not tell whether " +
         (call.launch ? "a check follows " + launch : "the status of " + api + " is read");
}

Diagnostic entry_for(const ScannedCall& call) {
  const ApiInfo* known = api_named(call.api);
  const std::string api = known != nullptr ? std::string(known->name) : call.api;
  return {.rule = Rule::discarded_status,
          .level = call.site.status == StatusUse::ignored ? info(Rule::discarded_status).level : Level::note,
          .kind = call.launch ? "unchecked-launch" : "unread-status",
          .message = message_for(call, api),
          .location = location_of(call.site),
          .callers = call.site.callers,
          .source = call.site.source,
          .help = call.launch ? "test cudaGetLastError() after the launch" : "compare the result with cudaSuccess",
          .kernel = call.site.kernel,
          .api = call.launch ? "" : api};
}

bool in_source_order(const ScannedCall& a, const ScannedCall& b) {
  return std::tie(a.site.location.file, a.site.location.line, a.return_offset) <
         std::tie(b.site.location.file, b.site.location.line, b.return_offset);
}

}  // namespace

Report scan_report(std::span<const std::string> binaries, const Options& options) {
  Report report{.source_root = find_source_root(options.source_root)};
  ScanCounts counts{.files = binaries.size()};
  Merger merger;
  ProgressLine progress("scanning files", binaries.size());
  for (const std::string& binary : binaries) {
    std::vector<ScannedCall> calls = scan_binary(binary);
    std::sort(calls.begin(), calls.end(), in_source_order);
    std::vector<Diagnostic> entries;
    for (ScannedCall& call : calls) {
      counts.calls++;
      if (call.site.status == StatusUse::unknown) counts.undecided++;
      make_relative(call.site, report.source_root);
      if (call.site.status != StatusUse::read) entries.push_back(entry_for(call));
    }
    merger.add(std::move(entries), std::nullopt);
    progress.advance();
  }
  report.scan = counts;
  if (!binaries.empty()) make_relative(report.program = binaries.front(), report.source_root);
  report.diagnostics = std::move(merger).take();
  assign_fingerprints(report.diagnostics);
  return report;
}

}  // namespace cuaudit::report
