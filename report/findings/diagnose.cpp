#include "report/findings/diagnose.h"

#include <set>
#include "core/model/format.h"
#include "report/findings/fingerprint_v1.h"
#include "report/findings/levels.h"
#include "report/places.h"
#include "report/wording/facts/wording.h"
#include "report/wording/phrases.h"
#include "report/wording/status_use.h"

namespace cuaudit::report {
namespace {

template <class Kind>
std::string kind_of(const Kind& facts) {
  std::string kind(Kind::kind);
  if constexpr (requires { facts.problem; }) kind += formatted("/{}", name_of(facts.problem));
  if constexpr (requires { facts.outage; }) kind += formatted("/{}", name_of(facts.outage));
  if constexpr (requires { facts.transfer; }) kind += formatted("/{}", name_of(facts.transfer));
  if constexpr (requires { facts.role; }) kind += formatted("/{}", name_of(facts.role));
  if constexpr (requires { facts.status; }) kind += formatted("/{}", raw(facts.status));
  if constexpr (requires { facts.message; }) kind += "/" + without_quantities(facts.message);
  return kind;
}

std::vector<KernelLocation> kernel_locations_of(const ProcessRecord& record, const Finding& finding) {
  std::vector<KernelLocation> locations;
  std::set<std::string> lines;
  for (const SiteId id : finding.kernel_sites) {
    const Site& site = site_of(record, id);
    if (!location_of(site) || !lines.insert(place_key(site.location)).second) continue;
    locations.emplace_back(KernelLocation{site.location, site.callers}).frame.source = site.source;
  }
  return locations;
}

Diagnostic diagnostic_for(const ProcessRecord& record, const LeveledFinding& leveled) {
  const Finding& finding = *leveled.finding;
  const Site& site = site_of(record, finding.site);
  const Subject subject{record, finding,
                        finding.kernel.empty() ? site_of(record, finding.stub).kernel : finding.kernel};
  Rule rule = leveled.handled ? Rule::handled_error : finding.rule;
  facts::Facts facts = finding.facts;

  // The pointer is wrong only because its allocation failed.
  const auto* pointer = std::get_if<facts::WrongPointer>(&finding.facts);
  if (pointer != nullptr && finding.failure && leveled.cause && leveled.cause->link == Link::unset_pointer) {
    rule = facts::rule_for_failed(pointer->transfer);
    facts = facts::TransferFailed{pointer->transfer, pointer->bytes};
  }

  Wording wording = std::visit([&](const auto& each) { return word(subject, each); }, facts);
  Diagnostic diagnostic{.rule = rule,
                        .level = leveled.level,
                        .kind = std::visit([](const auto& each) { return kind_of(each); }, facts),
                        .message = std::move(wording.message),
                        .location = location_of(site),
                        .callers = site.callers,
                        .skipped = site.skipped,
                        .native = site.native,
                        .kernel_locations = kernel_locations_of(record, finding),
                        .test = site.test,
                        .source = site.source,
                        .details = std::move(wording.details),
                        .help = std::move(wording.help),
                        .kernel = subject.kernel,
                        .maps = std::move(wording.maps),
                        .cause = leveled.cause,
                        .injected = leveled.injected,
                        .names_one_launch = wording.names_one_launch,
                        .is_hint = wording.is_hint,
                        .count = finding.count};
  const Subject unlabelled{record, finding, subject.kernel, false};
  diagnostic.message_v1 = headline_v1(
      facts, subject.kernel, std::visit([&](const auto& each) { return word(unlabelled, each); }, facts).message);
  diagnostic.label = site.label.text;
  if (!diagnostic.kernel_locations.empty() && diagnostic.kernel_locations.front().frame.file.empty())
    diagnostic.details.push_back({"build with -lineinfo to see the line in the kernel"});
  if (finding.then_faulted)
    diagnostic.details.push_back({"the kernel then faulted with " + status_name(*finding.then_faulted)});
  if (const Finding* allocation = leveled.possible_allocation) {
    diagnostic.details.push_back(
        subject.remark("the pointer may come from the allocation that failed", allocation->site));
  }
  if (finding.failure) {
    diagnostic.api = subject.api();
    diagnostic.status = finding.failure->status;
    diagnostic.details.push_back(describe_status_use(record, finding, leveled.result_was_used));
  }
  if (const auto history = record.buffers.find(finding.buffer); history != record.buffers.end()) {
    diagnostic.history = history_of(record, history->second);
  }
  return diagnostic;
}

}  // namespace

std::vector<Diagnostic> diagnose(const ProcessRecord& record, bool program_failed) {
  const FindingId last_failure = program_failed ? record.last_failure : FindingId::none;
  const std::vector<LeveledFinding> findings =
      assign_levels(record, link_findings(record, last_failure), program_failed);
  std::vector<Diagnostic> diagnostics;
  diagnostics.reserve(findings.size());
  for (const LeveledFinding& each : findings) {
    diagnostics.push_back(diagnostic_for(record, each));
    diagnostics.back().last_failure = program_failed && each.finding->id == last_failure;
  }
  for (std::size_t i = 0; i < findings.size(); i++) {
    const std::optional<std::size_t> replaced = findings[i].replaces;
    if (!replaced) continue;
    const Diagnostic& note = diagnostics[*replaced];
    diagnostics[i].details.push_back({"earlier at " + brief_place(note.location) + ", " + note.message});
  }
  return diagnostics;
}

}  // namespace cuaudit::report
