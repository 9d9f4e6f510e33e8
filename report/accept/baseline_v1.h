// Matches findings against the entries of a baseline that has no call paths.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/report.h"

namespace cuaudit::report {

// It stands for every caller of its line, but names only one. Fields that the file lacks are empty.
struct BaselineEntryV1 {
  std::string fingerprint;
  Level level{};
  std::optional<Rule> rule;
  std::optional<std::uint64_t> count;
  Frame location;  // with its source
  std::vector<Frame> callers;
  std::string failure;  // the API and the status of a failed call
  std::string text;     // the message and the details
};

std::string failure_key(const std::string& api, const std::string& status);

// Sets the flags of those that the entries accept.
void accept_v1(std::span<const BaselineEntryV1> entries, std::span<const Diagnostic> diagnostics,
               std::vector<bool>& accepted);

}  // namespace cuaudit::report
