// Suppression files: one rule:pattern a line, as the sanitizers have them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/report.h"

namespace cuaudit::report {

struct Suppression {
  static constexpr Bytes file_size_limit = 1U << 20U;

  std::optional<Rule> rule;  // empty for `*`
  std::string pattern;
  std::size_t line = 0;

  // Tries the kernel, and the function, file, file:line and module of the location and of each caller.
  [[nodiscard]] bool matches(const Diagnostic& entry) const;
};

// Throws std::invalid_argument, naming the line.
std::vector<Suppression> parse_suppressions(std::string_view text);

// A pattern matches anywhere in the text unless ^ or $ anchors it. * stands for any run of characters.
bool pattern_matches(std::string_view pattern, std::string_view text);

}  // namespace cuaudit::report
