#include "report/symbols.h"

#include <iterator>
#include <map>
#include <unordered_map>

#include "model/format.h"
#include "report/binary/resolver.h"
#include "report/progress.h"

namespace cuaudit::report {
namespace {

// For each site, whether the use of its status is needed too.
using Needs = std::map<SiteId, bool>;

void need_steps(Needs& needs, const BufferStory& story) {
  for (const Step& step : story.steps) needs.try_emplace(step.site);
}

void need_finding(Needs& needs, const Ledger& ledger, const Finding& finding) {
  needs[finding.site] |= finding.failure && !finding.failure->chevrons;
  if (finding.kernel.empty()) needs.try_emplace(finding.stub);
  for (const Detail& detail : finding.details) needs.try_emplace(detail.site);
  if (finding.failure) {
    for (const SiteId reader : finding.failure->readers) needs[reader] = true;
  }
  if (const auto story = ledger.buffers.find(finding.buffer); story != ledger.buffers.end()) {
    need_steps(needs, story->second);
  }
}

Needs needs_of(const Ledger& ledger, Extent extent) {
  Needs needs;
  for (const Finding& finding : ledger.findings) {
    if (finding.count > 0) need_finding(needs, ledger, finding);
  }
  for (const OpenCall& call : ledger.open_calls) needs.try_emplace(call.site);
  if (extent == Extent::itemised) {
    for (const CopyTally& tally : ledger.copies) needs.try_emplace(tally.site);
    for (const auto& [id, story] : ledger.buffers) need_steps(needs, story);
  }
  if (extent == Extent::all) {
    for (const auto& [id, stack] : ledger.stacks) needs[id] = true;
  }
  std::erase_if(needs, [&](const auto& need) { return !ledger.stacks.contains(need.first); });
  return needs;
}

// Equal for the same call in any process of the same program.
std::string stack_key(std::span<const Module> modules, const Stack& stack, bool with_status) {
  std::string key = formatted("{} {} {}", stack.api, stack.from_callback, with_status);
  for (const ReturnAddress& frame : stack.frames) {
    if (frame.module < modules.size()) key += '\n' + modules[frame.module].path + ' ' + modules[frame.module].build_id;
    key += formatted("+{:x}", frame.offset);
  }
  return key;
}

}  // namespace

void resolve_sites(std::span<Ledger> ledgers, Extent extent) {
  std::vector<Needs> needs;
  std::size_t total = 0;
  for (const Ledger& ledger : ledgers) total += needs.emplace_back(needs_of(ledger, extent)).size();

  Progress progress("resolving call sites", total);
  Resolver resolver;
  std::unordered_map<std::string, Site> known;
  for (std::size_t i = 0; i < ledgers.size(); i++) {
    Ledger& ledger = ledgers[i];
    for (const auto& [id, with_status] : needs[i]) {
      const Stack& stack = ledger.stacks.at(id);
      const auto [site, added] = known.try_emplace(stack_key(ledger.modules, stack, with_status));
      if (added) site->second = resolver.resolve(ledger.modules, stack, with_status);
      ledger.sites[id] = site->second;
      progress.advance();
    }
  }
}

}  // namespace cuaudit::report
