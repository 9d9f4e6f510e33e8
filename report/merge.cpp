#include "report/merge.h"

#include "core/model/format.h"
#include "report/fingerprint.h"
#include "report/forest.h"

namespace cuaudit::report {
namespace {

// Notes stay apart from the rest: a consequence must never point at one.
std::string merge_key(const Diagnostic& entry) {
  return formatted("{} {} {}\n{}", info(entry.rule).id, entry.level == Level::note, place_key(entry.location),
                   message_kind(entry.message));
}

// The gravest occurrence tells the history.
void absorb(Diagnostic& merged, Diagnostic occurrence) {
  const std::uint64_t count = plus(merged.count, occurrence.count);
  const bool injected = merged.injected && occurrence.injected;
  if (merged.count == 0) {
    merged = std::move(occurrence);
    return;
  }
  if (occurrence.level > merged.level) {
    occurrence.processes = std::move(merged.processes);
    merged = std::move(occurrence);
  }
  merged.count = count;
  merged.injected = injected;
}

}  // namespace

void Merger::add(std::vector<Diagnostic> entries, std::optional<ProcessIndex> process) {
  std::vector<DiagnosticIndex> target;
  for (const Diagnostic& entry : entries) {
    const auto [slot, added] = index_of_.try_emplace(merge_key(entry), merged_.size());
    if (added) {
      merged_.push_back({.count = 0});
      depth_.push_back(SIZE_MAX);
    }
    target.push_back(slot->second);
  }
  const Parents parents = causes_of(entries);
  std::vector<std::size_t> depth(entries.size());
  for (const std::size_t i : parents_first(parents)) {
    Diagnostic& merged = merged_[target[i]];
    // Taking the cause of the shallowest occurrence hides no root and can form no cycle.
    std::optional<DiagnosticIndex> cause = merged.cause;
    depth[i] = parents[i] ? depth[*parents[i]] + 1 : 0;
    if (depth[i] < depth_[target[i]]) {
      depth_[target[i]] = depth[i];
      cause = parents[i] ? std::optional(target[*parents[i]]) : std::nullopt;
    }
    absorb(merged, std::move(entries[i]));
    merged.cause = cause;
    if (process && (merged.processes.empty() || merged.processes.back() != process)) {
      merged.processes.push_back(*process);
    }
  }
}

}  // namespace cuaudit::report
