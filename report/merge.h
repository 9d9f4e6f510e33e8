// Merges findings of one rule and kind of message at one place, across stacks and processes.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "report/report.h"

namespace cuaudit::report {

class Merger {
 public:
  // The causes of `entries` index `entries`. Processes are added in ascending order.
  void add(std::vector<Diagnostic> entries, std::optional<ProcessIndex> process);

  // In order of first appearance.
  std::vector<Diagnostic> take() && { return std::move(merged_); }

 private:
  std::unordered_map<std::string, DiagnosticIndex> index_of_;
  std::vector<Diagnostic> merged_;
  std::vector<std::size_t> depth_;  // of the shallowest occurrence of each
};

}  // namespace cuaudit::report
