// Merges the diagnostics that show the same thing.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/report.h"

namespace cuaudit::report {

// Merges those of one kind at one place with the same callers, across processes.
class Merger {
 public:
  // The causes of `diagnostics` index `diagnostics`. Processes are added in ascending order.
  void add(std::vector<Diagnostic> diagnostics, std::optional<ProcessIndex> process);

  // In order of first appearance.
  std::vector<Diagnostic> take() && { return std::move(merged_); }

 private:
  std::unordered_map<std::string, DiagnosticIndex> index_of_;
  std::vector<Diagnostic> merged_;
  std::vector<std::size_t> depth_;  // of the shallowest occurrence of each
};

// Merges those that read alike at one place and differ only in their callers. Acceptance, which goes by caller, must
// be decided first.
void merge_call_paths(std::vector<Diagnostic>& diagnostics);

}  // namespace cuaudit::report
