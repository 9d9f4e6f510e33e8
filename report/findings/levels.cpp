#include "report/findings/levels.h"

#include <algorithm>

#include "report/findings/forest.h"
#include "report/places.h"
#include "report/wording/status_use.h"

namespace cuaudit::report {
namespace {

struct Node : LeveledFinding {
  std::optional<StatusUse> use;               // set for a failed call
  bool led_to_harm = false;                   // an error or warning follows from it
  std::optional<std::size_t> promoted_child;  // the consequence that is the root if this ends as a note

  [[nodiscard]] bool uses_cause() const { return uses_result && cause; }
};

// Its consequences have their levels already.
void level_failure(Node& node) {
  const bool benign = node.finding->failure->benign;
  if (node.use != StatusUse::ignored) node.level = std::min(node.level, Level::warning);
  if (node.uses_cause() || node.possible_allocation != nullptr) return;
  node.handled = node.use == StatusUse::read && (!node.result_was_used || (benign && node.promoted_child));
  if (node.handled || (benign && !node.result_was_used && !node.led_to_harm)) node.level = Level::note;
}

void level_from_leaves(std::vector<Node>& nodes) {
  std::vector<std::size_t> order = parents_first(causes_of(nodes));
  std::reverse(order.begin(), order.end());
  for (const std::size_t i : order) {
    Node& node = nodes[i];
    if (node.use) level_failure(node);
    if (!node.cause) continue;
    Node& cause = nodes[node.cause->index];
    cause.result_was_used |= node.uses_result;
    cause.led_to_harm |= node.led_to_harm || node.level != Level::note;
    // Siblings come last to first, so the earliest ignored failure is the one that stays.
    if (node.use == StatusUse::ignored && node.level != Level::note) cause.promoted_child = i;
  }
}

// Failed queries are notes, but not if the program never learns that it has no GPU. A count of no devices tells it so.
void warn_of_unnoticed_outage(std::vector<Node>& nodes) {
  const auto is_outage = [](const Node& node) { return node.finding->rule == Rule::cuda_unavailable && node.use; };
  const auto settles_it = [&](const Node& node) {
    return is_outage(node) && (node.use != StatusUse::ignored || node.level != Level::note ||
                               node.finding->failure->api.ends_with("Count"));
  };
  const auto first = std::ranges::find_if(nodes, is_outage);
  if (first != nodes.end() && std::ranges::none_of(nodes, settles_it)) first->level = Level::warning;
}

// Links each finding to its nearest cause that is not a note. Where there is none, one of the findings under that
// note becomes the root of the others.
void skip_notes(std::vector<Node>& nodes) {
  std::vector<std::optional<CausedBy>> top_note(nodes.size());
  for (const std::size_t i : parents_first(causes_of(nodes))) {
    Node& node = nodes[i];
    if (!node.result_was_used) node.promoted_child.reset();
    if (!node.cause || nodes[node.cause->index].level != Level::note) continue;
    const CausedBy own = *node.cause;
    node.cause = nodes[own.index].cause;
    if (node.cause) {
      node.cause->proven &= own.proven;
    } else {
      top_note[i] = top_note[own.index].value_or(own);
    }
  }
  for (std::size_t i = 0; i < nodes.size(); i++) {
    const std::optional<CausedBy> note = top_note[i];
    if (!note || nodes[i].level == Level::note) continue;
    const std::size_t root = nodes[note->index].promoted_child.value_or(i);
    nodes[note->index].promoted_child = root;
    if (root == i) {
      nodes[i].replaces = note->index;
    } else {
      nodes[i].cause = {root, note->link, note->proven};
    }
  }
}

// A call that failed only for want of its cause's result has the level of that cause.
void inherit_levels(std::vector<Node>& nodes) {
  std::vector<Level> inherited(nodes.size());
  for (const std::size_t i : parents_first(causes_of(nodes))) {
    Node& node = nodes[i];
    const bool follows = node.cause && node.cause->proven && is_consequence(node.cause->link);
    inherited[i] = follows ? inherited[node.cause->index] : node.level;
    if (follows && node.use && node.uses_result)
      node.level = std::min(node.finding->level, std::max(inherited[i], Level::warning));
  }
}

}  // namespace

std::vector<LeveledFinding> assign_levels(const ProcessRecord& record, const std::vector<LinkedFinding>& findings,
                                          bool program_failed) {
  std::vector<Node> nodes;
  nodes.reserve(findings.size());
  for (const LinkedFinding& linked : findings) {
    const Finding& finding = *linked.finding;
    Node& node = nodes.emplace_back(Node{{linked, finding.level}});
    if (!finding.failure) continue;
    node.use = status_use(record, finding);
    node.result_was_used = finding.failure->result_missing && !program_failed && node.use == StatusUse::read;
  }
  level_from_leaves(nodes);
  warn_of_unnoticed_outage(nodes);
  skip_notes(nodes);
  inherit_levels(nodes);
  return {nodes.begin(), nodes.end()};
}

}  // namespace cuaudit::report
