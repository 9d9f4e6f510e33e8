#include "report/scanned.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "core/model/apis.h"
#include "core/model/format.h"
#include "core/model/libraries.h"
#include "report/binary/scan.h"
#include "report/findings/fingerprint.h"
#include "report/findings/merge.h"
#include "report/places.h"
#include "report/progress.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

std::string message_for(const ScannedCall& call, const std::string& api) {
  std::string launch = call.site.kernel.empty() ? "this launch" : "the launch of kernel `" + call.site.kernel + "`";
  if (!call.launch) launch = api;
  const bool has_no_result = call.launch || is_legacy_blas(call.api);
  if (call.site.status == StatusUse::ignored) {
    return has_no_result ? "no check follows " + launch : "the status of " + api + " is never read";
  }
  return "the analysis could not tell whether " +
         (has_no_result ? "a check follows " + launch : "the status of " + api + " is read");
}

std::string help_for(const ScannedCall& call) {
  if (call.launch) return "test cudaGetLastError() after the launch";
  if (is_legacy_blas(call.api)) return "test cublasGetError() after the call";
  return formatted("compare the result with {}", success_name(call.api));
}

// Folds the uses of a check that reads no status anywhere under the first of them.
class EmptyChecks {
 public:
  explicit EmptyChecks(std::span<const ScannedCall> calls) {
    std::set<std::string> reading;
    for (const ScannedCall& call : calls) {
      if (call.site.status == StatusUse::ignored && !call.check.empty())
        checks_[call.check].lines.insert(place_key(call.site.location));
      if (call.site.status != StatusUse::ignored) reading.insert(call.check);
    }
    std::erase_if(checks_, [&](const auto& entry) { return reading.contains(entry.first); });
  }

  void link(const ScannedCall& call, Diagnostic& entry, DiagnosticIndex index) {
    const auto found = checks_.find(call.check);
    if (found == checks_.end()) return;
    Uses& uses = found->second;
    if (uses.first) {
      entry.cause = {*uses.first, Link::same_check};
      return;
    }
    uses.first = index;
    entry.details.push_back({entry.message});
    entry.message_v1 = std::exchange(entry.message, formatted("{} checks nothing in this build, and is used on {}",
                                                              call.check, counted(uses.lines.size(), "line")));
    entry.help =
        formatted("see how {} is defined; such checks are often empty with NDEBUG or without _DEBUG", call.check);
  }

 private:
  struct Uses {
    std::set<std::string> lines;
    std::optional<DiagnosticIndex> first;
  };

  std::map<std::string, Uses> checks_;
};

Diagnostic entry_for(const ScannedCall& call) {
  const ApiInfo* known = api_named(call.api);
  const std::string api = known != nullptr ? std::string(known->name) : std::string(written_name(call.api));
  return {.rule = Rule::discarded_status,
          .level = call.site.status == StatusUse::ignored ? info(Rule::discarded_status).level : Level::note,
          .kind = call.launch ? "unchecked-launch" : "unread-status",
          .message = message_for(call, api),
          .location = location_of(call.site),
          .callers = call.site.callers,
          .source = call.site.source,
          .help = help_for(call),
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
    EmptyChecks empty_checks(calls);
    for (ScannedCall& call : calls) {
      counts.calls++;
      if (call.site.status == StatusUse::unknown) counts.undecided++;
      make_relative(call.site, report.source_root);
      if (call.site.status == StatusUse::read) continue;
      entries.push_back(entry_for(call));
      empty_checks.link(call, entries.back(), entries.size() - 1);
    }
    merger.add(std::move(entries), std::nullopt);
    progress.advance();
  }
  report.scan = counts;
  if (counts.undecided != 0)
    report.add({Omission::undecided_calls, "the analysis could not tell whether the status is read", counts.undecided});
  if (!binaries.empty()) make_relative(report.program = binaries.front(), report.source_root);
  report.diagnostics = std::move(merger).take();
  assign_fingerprints(report.diagnostics);
  return report;
}

}  // namespace cuaudit::report
