#include "report/findings/unverified.h"

#include "core/model/format.h"
#include "report/places.h"

namespace cuaudit::report {

const char* why_unverified(Verdict verdict) {
  switch (verdict) {
    case Verdict::unfinished:
      return "the process or its context ended first";
    case Verdict::raced:
      return "the ends differ, and other work or the program may have changed one";
    case Verdict::captured:
      return "other nodes of a graph may have changed an end";
    case Verdict::array:
      return "a CUDA array could not be read back";
    case Verdict::disabled:
      return "verification was off";
    case Verdict::unreadable:
      return "an end lies in memory that cuaudit may not read";
    case Verdict::busy:
      return "the stream or the GPU made no progress in time";
    case Verdict::no_resources:
      return "cuaudit had no scratch memory";
    default:
      return nullptr;
  }
}

std::vector<Diagnostic> unverified_copies(const ProcessRecord& record) {
  std::vector<Diagnostic> diagnostics;
  for (const CopyStats& stats : record.copies) {
    const Site& site = site_of(record, stats.site);
    for (std::size_t i = 0; i < names_of<Verdict>.size(); i++) {
      const auto verdict = static_cast<Verdict>(i);
      const char* reason = why_unverified(verdict);
      if (reason == nullptr || stats.copies.at(i) == 0) continue;
      diagnostics.push_back(
          {.rule = Rule::unverified_copy,
           .level = info(Rule::unverified_copy).level,
           .kind = formatted("unverified/{}", name_of(verdict)),
           .message = formatted("a {} copy was not verified ({})", name_of(stats.direction), name_of(verdict)),
           .location = location_of(site),
           .callers = site.callers,
           .source = site.source,
           .details = {{reason}},
           .help = "if this copy need not be proven, suppress the finding",
           .count = stats.copies.at(i)});
    }
  }
  return diagnostics;
}

}  // namespace cuaudit::report
