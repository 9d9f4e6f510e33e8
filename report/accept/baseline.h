// The findings of an earlier JSON report, by fingerprint.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "report/report.h"

namespace cuaudit::report {

class Baseline {
 public:
  static constexpr Bytes size_limit = 64U << 20U;

  Baseline() = default;
  // Throws std::invalid_argument, saying what is wrong.
  explicit Baseline(std::string_view json);

  // What was a note then does not excuse an error or a warning now.
  [[nodiscard]] bool accepts(const Diagnostic& entry) const;

 private:
  std::unordered_map<std::string, Level> levels_;
};

}  // namespace cuaudit::report
