#include "report/classify.h"

#include <algorithm>
#include <map>

#include "report/forest.h"
#include "report/places.h"
#include "report/wording/phrases.h"
#include "report/wording/status_use.h"

namespace cuaudit::report {
namespace {

// A finding that stands, while its level and cause are worked out.
struct Node {
  const Finding* finding = nullptr;
  std::optional<std::size_t> cause;
  std::optional<StatusUse> use;  // set if the level depends on it
  Rule rule{};
  Level level{};
  bool injected = false;
  bool was_used = false;                      // a consequence used what this call should have produced
  bool led_to_harm = false;                   // an error or warning follows from it
  std::optional<std::size_t> promoted_child;  // the consequence that is the root if this ends as a note
  std::optional<std::size_t> replaces;        // the note whose place it took

  [[nodiscard]] bool uses_cause() const { return finding->uses_cause && cause; }
};

bool stands(const ProcessRecord& record, const Finding& finding) {
  if (finding.count == 0 || (finding.provisional && !record.exited)) return false;
  if (finding.rule == Rule::kernel_fault || !site_of(record, finding.site).in_library) return true;
  return !finding.failure && finding.level == Level::error;
}

Parents raised_causes(const std::vector<Finding>& findings) {
  std::map<FindingId, std::size_t> index_of;
  for (std::size_t i = 0; i < findings.size(); i++) index_of.emplace(findings[i].id, i);
  index_of.erase(FindingId::none);
  Parents parents(findings.size());
  for (std::size_t i = 0; i < findings.size(); i++) {
    if (const auto cause = index_of.find(findings[i].cause); cause != index_of.end()) parents[i] = cause->second;
  }
  break_cycles(parents);
  return parents;
}

std::vector<Node> standing_nodes(const ProcessRecord& record) {
  std::vector<Node> nodes;
  Parents node_of(record.findings.size());  // of a dropped finding: the node of its nearest cause that stands
  for (std::size_t i = 0; i < record.findings.size(); i++) {
    const Finding& finding = record.findings[i];
    if (!stands(record, finding)) continue;
    node_of[i] = nodes.size();
    Node& node = nodes.emplace_back(Node{.finding = &finding, .rule = finding.rule, .level = finding.level});
    if (finding.failure && finding.rule != Rule::kernel_fault) node.use = status_use(record, finding);
  }
  const Parents parents = raised_causes(record.findings);
  std::vector<bool> injected(parents.size());
  for (const std::size_t i : parents_first(parents)) {
    injected[i] = record.findings[i].injected || (parents[i] && injected[*parents[i]]);
    const auto cause = parents[i] ? node_of[*parents[i]] : std::nullopt;
    if (node_of[i]) {
      nodes[*node_of[i]].cause = cause;
      nodes[*node_of[i]].injected = injected[i];
    } else {
      node_of[i] = cause;
    }
  }
  return nodes;
}

// The level that a failure has as a root. Its consequences are settled already.
void classify_failure(Node& node) {
  const bool benign = node.finding->failure->benign;
  const bool read = node.use == StatusUse::read;
  if (node.use != StatusUse::ignored) node.level = std::min(node.level, Level::warning);
  if (node.uses_cause()) return;
  if (read && (!node.was_used || (benign && node.promoted_child))) {
    node.rule = Rule::handled_error;
    node.level = Level::note;
  } else if (benign && !node.was_used && !node.led_to_harm) {
    node.level = Level::note;
  }
}

void classify_levels(std::vector<Node>& nodes) {
  std::vector<std::size_t> order = parents_first(causes_of(nodes));
  std::reverse(order.begin(), order.end());
  for (const std::size_t i : order) {
    Node& node = nodes[i];
    if (node.use) classify_failure(node);
    if (!node.cause) continue;
    Node& cause = nodes[*node.cause];
    cause.was_used |= node.finding->uses_cause;
    cause.led_to_harm |= node.led_to_harm || node.level != Level::note;
    // Siblings come last to first, so the earliest ignored failure is the one that stays.
    if (node.use == StatusUse::ignored && node.level != Level::note) cause.promoted_child = i;
  }
}

// Leaves no note as a cause.
void pass_over_notes(std::vector<Node>& nodes) {
  Parents top_note(nodes.size());  // set where every cause above is a note
  for (const std::size_t i : parents_first(causes_of(nodes))) {
    Node& node = nodes[i];
    if (!node.was_used) node.promoted_child.reset();
    if (!node.cause || nodes[*node.cause].level != Level::note) continue;
    const std::size_t note = *node.cause;
    node.cause = nodes[note].cause;
    if (!node.cause) top_note[i] = top_note[note].value_or(note);
  }
  for (std::size_t i = 0; i < nodes.size(); i++) {
    if (!top_note[i] || nodes[i].level == Level::note) continue;
    auto& promoted_child = nodes[*top_note[i]].promoted_child;
    if (!promoted_child) promoted_child = i;
    if (promoted_child == i) {
      nodes[i].replaces = top_note[i];
    } else {
      nodes[i].cause = promoted_child;
    }
  }
}

void cap_at_roots(std::vector<Node>& nodes) {
  std::vector<Level> root_level(nodes.size());
  for (const std::size_t i : parents_first(causes_of(nodes))) {
    Node& node = nodes[i];
    root_level[i] = node.cause ? root_level[*node.cause] : node.level;
    if (node.use && node.uses_cause()) node.level = std::min(node.finding->level, root_level[i]);
  }
}

void name_kernel(Diagnostic& entry, const std::string& kernel) {
  constexpr std::string_view unnamed = "a kernel";
  if (kernel.empty()) return;
  entry.kernel = kernel;
  if (const auto at = entry.message.find(unnamed); at != std::string::npos) {
    entry.message.replace(at, unnamed.size(), "kernel `" + kernel + "`");
  }
}

Diagnostic entry_for(const ProcessRecord& record, const Node& node) {
  const Finding& finding = *node.finding;
  const Site& site = site_of(record, finding.site);
  Diagnostic entry{.rule = node.rule,
                   .level = node.level,
                   .message = finding.message,
                   .location = place_of(site),
                   .callers = site.callers,
                   .source = site.source,
                   .help = finding.help,
                   .kernel = finding.kernel,
                   .cause = node.cause,
                   .injected = node.injected,
                   .count = finding.count};
  if (finding.kernel.empty()) name_kernel(entry, site_of(record, finding.stub).kernel);
  for (const Detail& detail : finding.details) entry.details.push_back({detail.text, place_of(record, detail.site)});
  if (finding.failure) {
    entry.api = finding.failure->api;
    entry.status = finding.failure->status;
  }
  if (node.use) entry.details.push_back(describe_status_use(record, finding, node.was_used));
  if (const auto history = record.buffers.find(finding.buffer); history != record.buffers.end()) {
    entry.history = history_of(record, history->second);
  }
  return entry;
}

}  // namespace

std::vector<Diagnostic> classify(const ProcessRecord& record) {
  std::vector<Node> nodes = standing_nodes(record);
  classify_levels(nodes);
  pass_over_notes(nodes);
  cap_at_roots(nodes);
  std::vector<Diagnostic> entries;
  entries.reserve(nodes.size());
  for (const Node& node : nodes) entries.push_back(entry_for(record, node));
  for (std::size_t i = 0; i < nodes.size(); i++) {
    if (!nodes[i].replaces) continue;
    const Diagnostic& note = entries[*nodes[i].replaces];
    entries[i].details.push_back({"earlier at " + brief_place(note.location) + ", " + note.message});
  }
  return entries;
}

}  // namespace cuaudit::report
