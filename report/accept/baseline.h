// The findings of an earlier JSON report.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "report/accept/baseline_v1.h"
#include "report/report.h"

namespace cuaudit::report {

class Baseline {
 public:
  static constexpr Bytes size_limit = 64U << 20U;

  Baseline() = default;

  // Throws std::invalid_argument, saying what is wrong.
  explicit Baseline(std::string_view json);

  // Whether it accepts each of them. What was a note then does not excuse an error or a warning now.
  [[nodiscard]] std::vector<bool> accepts(std::span<const Diagnostic> diagnostics) const;

 private:
  std::unordered_map<std::string, Level> levels_;  // by the fingerprint of each call path
  std::vector<BaselineEntryV1> entries_v1_;
};

}  // namespace cuaudit::report
