#include "report/accept/accepted.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "core/model/format.h"
#include "core/model/text.h"
#include "report/findings/forest.h"
#include "report/findings/merge.h"

namespace cuaudit::report {
namespace {

// Reads in pieces, since a pipe has no size to ask for.
std::string read_up_to(const std::string& path, Bytes limit) {
  std::ifstream in(path, std::ios::binary);
  std::string text;
  for (std::array<char, 65536> piece{}; in;) {
    in.read(piece.data(), piece.size());
    text.append(piece.data(), static_cast<std::size_t>(in.gcount()));
    if (text.size() > limit) throw std::invalid_argument("it is larger than the limit of " + format_size(limit));
  }
  if (!in.eof()) throw std::invalid_argument(std::generic_category().message(errno));
  return text;
}

template <class Parse>
auto load(std::string_view option, const std::string& path, Bytes limit, Parse parse) {
  try {
    return path.empty() ? decltype(parse("")){} : parse(read_up_to(path, limit));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(formatted("{} {}: {}", option, path, error.what()));
  }
}

// Only consequences are accepted with their cause. A suppression also covers the fault of a kernel that was given the
// bad pointer.
bool passes_on(Acceptance acceptance, const CausedBy& cause) {
  return cause.proven &&
         (is_consequence(cause.link) || (acceptance == Acceptance::suppression &&
                                         (cause.link == Link::bad_argument || cause.link == Link::bad_data)));
}

}  // namespace

Accepted load_accepted(const Options& options) {
  return {
      load("--suppress", options.suppress, Suppression::file_size_limit, parse_suppressions),
      load("--baseline", options.baseline, Baseline::size_limit, [](std::string_view text) { return Baseline(text); })};
}

void apply_accepted(Report& report, const Accepted& accepted) {
  for (const Suppression& suppression : accepted.suppressions) {
    bool used = false;
    for (Diagnostic& entry : report.diagnostics) {
      if (!suppression.matches(entry)) continue;
      entry.accepted = Acceptance::suppression;
      used = true;
    }
    if (used) continue;
    report.unused_suppressions.push_back(formatted(
        "line {}: {}:{}", suppression.line, suppression.rule ? info(*suppression.rule).id : "*", suppression.pattern));
  }
  std::vector<Diagnostic>& all = report.diagnostics;
  const std::vector<bool> in_baseline = accepted.baseline.accepts(all);
  for (const DiagnosticIndex i : parents_first(causes_of(all))) {
    Diagnostic& each = all[i];
    const std::optional<Acceptance> of_cause = each.cause ? all[each.cause->index].accepted : std::nullopt;
    if (!each.accepted && each.cause && of_cause && passes_on(*of_cause, *each.cause)) each.accepted = of_cause;
    // A run that saw nothing proves nothing, whatever an earlier one saw.
    if (!each.accepted && each.rule != Rule::nothing_audited && in_baseline[i]) each.accepted = Acceptance::baseline;
    if (!each.accepted && of_cause) each.cause.reset();
  }
  merge_call_paths(all);
}

}  // namespace cuaudit::report
