// The one answer that a report gives.
#pragma once

#include <algorithm>

#include "report/report.h"

namespace cuaudit::report {

enum class RunVerdict : std::uint8_t { clean, incomplete, faults };

// Acceptance must have been decided.
inline RunVerdict verdict_of(const Report& report) {
  const auto is_fault = [](const Diagnostic& each) { return each.level != Level::note && !each.accepted; };
  if (std::ranges::any_of(report.diagnostics, is_fault)) return RunVerdict::faults;
  return report.unchecked.empty() ? RunVerdict::clean : RunVerdict::incomplete;
}

}  // namespace cuaudit::report

template <>
inline constexpr auto cuaudit::names_of<cuaudit::report::RunVerdict> = cuaudit::spelled("clean", "incomplete",
                                                                                        "faults");
