#include "report/resolve_sites.h"

#include <iterator>
#include <map>
#include <unordered_map>

#include "core/model/fields.h"
#include "core/model/format.h"
#include "report/binary/symbolize/resolver.h"
#include "report/progress.h"

namespace cuaudit::report {
namespace {

// For each site, whether the use of its status is needed too.
using Needs = std::map<SiteId, bool>;

void need_steps(Needs& needs, const BufferHistory& history) {
  for (const Step& step : history.steps) needs.try_emplace(step.site);
}

// Every site in a finding's facts.
template <class Part>
void need_facts(Needs& needs, const Part& part) {
  if constexpr (std::is_same_v<Part, SiteId>) {
    needs.try_emplace(part);
  } else if constexpr (is_a<Part, std::optional>) {
    if (part) need_facts(needs, *part);
  } else if constexpr (is_a<Part, std::vector>) {
    for (const auto& item : part) need_facts(needs, item);
  } else if constexpr (std::is_aggregate_v<Part>) {
    for_each_field(part, [&](auto /*name*/, const auto& field) { need_facts(needs, field); });
  }
}

void need_finding(Needs& needs, const ProcessRecord& record, const Finding& finding) {
  needs[finding.site] |= finding.failure && !finding.failure->chevrons;
  if (finding.kernel.empty()) needs.try_emplace(finding.stub);
  for (const SiteId site : finding.kernel_sites) needs.try_emplace(site);
  for (const SiteId site : finding.if_read) needs[site] = true;
  std::visit([&](const auto& facts) { need_facts(needs, facts); }, finding.facts);
  if (finding.failure) {
    for (const SiteId reader : finding.failure->readers) needs[reader] = true;
  }
  if (const auto history = record.buffers.find(finding.buffer); history != record.buffers.end()) {
    need_steps(needs, history->second);
  }
}

Needs needs_of(const ProcessRecord& record, SiteSelection selection) {
  Needs needs;
  for (const Finding& finding : record.findings) {
    if (finding.count > 0) need_finding(needs, record, finding);
  }
  for (const OpenCall& call : record.open_calls) needs.try_emplace(call.site);
  for (const RunningLaunches::Launch& launch : record.running.first) needs.try_emplace(launch.site);
  if (selection == SiteSelection::itemised) {
    for (const CopyStats& stats : record.copies) needs.try_emplace(stats.site);
    for (const auto& [id, history] : record.buffers) need_steps(needs, history);
  }
  if (selection == SiteSelection::all) {
    for (const auto& [id, stack] : record.stacks) needs[id] = true;
  }
  std::erase_if(needs, [&](const auto& need) { return !record.stacks.contains(need.first); });
  return needs;
}

// Equal for the same call in any process of the same program.
std::string stack_key(std::span<const Module> modules, const Stack& stack, bool with_status) {
  std::string key = formatted("{} {} {}", stack.api, stack.from_callback, with_status);
  for (const ReturnAddress& frame : stack.frames) {
    if (frame.module < modules.size()) {
      const Module& module = modules[frame.module];
      key += formatted("\n{} {} {}", module.path, module.build_id, module.kept_as);
    }
    key += formatted("+{:x}", frame.offset);
  }
  return key;
}

}  // namespace

void resolve_sites(std::span<ProcessRecord> records, SiteSelection selection) {
  std::vector<Needs> needs;
  std::size_t total = 0;
  for (const ProcessRecord& record : records) total += needs.emplace_back(needs_of(record, selection)).size();

  ProgressLine progress("resolving call sites", total);
  Resolver resolver;
  std::unordered_map<std::string, Site> known;
  for (std::size_t i = 0; i < records.size(); i++) {
    ProcessRecord& record = records[i];
    for (const auto& [id, with_status] : needs[i]) {
      const Stack& stack = record.stacks.at(id);
      progress.advance();
      if (stack.code) {
        record.sites[id] = resolver.resolve(*stack.code);
        continue;
      }
      const auto [site, added] = known.try_emplace(stack_key(record.modules, stack, with_status));
      if (added) site->second = resolver.resolve(record.modules, stack, with_status);
      record.sites[id] = resolver.add_python(site->second, stack);
    }
  }
}

}  // namespace cuaudit::report
