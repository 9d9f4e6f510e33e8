// What makes two findings the same: within one run, and from one build to the next.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "report/report.h"

namespace cuaudit::report {

// The message without its counts, sizes and addresses. Names in backquotes are kept whole.
std::string message_kind(std::string_view message);

// Equal for one place in one build.
std::string place_key(const std::optional<Frame>& place);

// A fingerprint holds no line number, address or folder. Findings that are otherwise alike are numbered in order.
void assign_fingerprints(std::span<Diagnostic> entries);

}  // namespace cuaudit::report
