#include "report/findings/merge.h"

#include <algorithm>

#include "core/model/format.h"
#include "report/findings/forest.h"
#include "report/places.h"

namespace cuaudit::report {
namespace {

// Notes stay apart from the rest: a consequence must never point at one.
std::string merge_key(const Diagnostic& each) {
  std::string key = formatted("{} {} {} {}\n{}\n{}", info(each.rule).id, each.level == Level::note, each.api, each.kind,
                              each.kernel, place_key(each.location));
  for (const Frame& caller : each.callers) key += '\n' + place_key(caller);
  for (const Frame& frame : each.skipped) key += '\t' + place_key(frame);
  return key;
}

// The occurrence with the highest level supplies the text.
void absorb(Diagnostic& merged, Diagnostic occurrence) {
  if (merged.count == 0) {
    merged = std::move(occurrence);
    return;
  }
  const std::uint64_t count = plus(merged.count, occurrence.count);
  const bool injected = merged.injected && occurrence.injected;
  const bool last_failure = merged.last_failure || occurrence.last_failure;
  if (occurrence.level > merged.level) {
    occurrence.processes = std::move(merged.processes);
    merged = std::move(occurrence);
  }
  merged.count = count;
  merged.injected = injected;
  merged.last_failure = last_failure;
}

std::string text_key(const Diagnostic& each) {
  std::string key = formatted("{} {} {} {} {}\n{}", info(each.rule).id, name_of(each.level), each.injected,
                              each.accepted ? name_of(*each.accepted) : "", place_key(each.location), each.kind);
  if (each.names_one_launch) return key + each.kernel;
  key += each.message;
  for (const Remark& detail : each.details) key += '\n' + detail.text + (detail.at ? place_key(detail.at->frame) : "");
  return key;
}

void add_path(Diagnostic& merged, Diagnostic path) {
  merged.other_paths.push_back({std::move(path.callers), path.count, std::move(path.fingerprint)});
  merged.count = plus(merged.count, path.count);
  merged.last_failure |= path.last_failure;
  std::vector<ProcessIndex> processes;
  std::ranges::set_union(merged.processes, path.processes, std::back_inserter(processes));
  merged.processes = std::move(processes);
}

}  // namespace

void Merger::add(std::vector<Diagnostic> diagnostics, std::optional<ProcessIndex> process) {
  std::vector<DiagnosticIndex> target;
  for (const Diagnostic& each : diagnostics) {
    const auto [slot, added] = index_of_.try_emplace(merge_key(each), merged_.size());
    if (added) {
      merged_.push_back({.count = 0});
      depth_.push_back(SIZE_MAX);
    }
    target.push_back(slot->second);
  }

  const Parents parents = causes_of(diagnostics);
  std::vector<std::size_t> depth(diagnostics.size());
  for (const std::size_t i : parents_first(parents)) {
    Diagnostic& merged = merged_[target[i]];
    // Taking the cause of the shallowest occurrence hides no root and can form no cycle.
    std::optional<CausedBy> cause = merged.cause;
    depth[i] = parents[i] ? depth[*parents[i]] + 1 : 0;
    if (depth[i] < depth_[target[i]]) {
      depth_[target[i]] = depth[i];
      cause = diagnostics[i].cause;
      if (cause) cause->index = target[cause->index];
    }
    absorb(merged, std::move(diagnostics[i]));
    merged.cause = cause;
    if (process && (merged.processes.empty() || merged.processes.back() != process))
      merged.processes.push_back(*process);
  }
}

void merge_call_paths(std::vector<Diagnostic>& diagnostics) {
  std::vector<DiagnosticIndex> target(diagnostics.size());
  std::vector<std::string> texts(diagnostics.size());
  std::unordered_map<std::string, DiagnosticIndex> index_of;
  for (const DiagnosticIndex i : parents_first(causes_of(diagnostics))) {
    std::optional<CausedBy>& cause = diagnostics[i].cause;
    if (cause) cause->index = target[cause->index];
    texts[i] = text_key(diagnostics[i]);
    if (cause && texts[cause->index] == texts[i]) {
      target[i] = cause->index;
    } else {
      target[i] = index_of.try_emplace(formatted("{} {}", cause ? cause->index + 1 : 0, texts[i]), i).first->second;
    }
    if (target[i] != i) add_path(diagnostics[target[i]], std::move(diagnostics[i]));
  }

  std::vector<Diagnostic> kept;
  std::vector<DiagnosticIndex> position(diagnostics.size());
  for (DiagnosticIndex i = 0; i < diagnostics.size(); i++) {
    position[i] = kept.size();
    if (target[i] == i) kept.push_back(std::move(diagnostics[i]));
  }
  for (Diagnostic& each : kept) {
    if (each.cause) each.cause->index = position[each.cause->index];
  }
  diagnostics = std::move(kept);
}

}  // namespace cuaudit::report
