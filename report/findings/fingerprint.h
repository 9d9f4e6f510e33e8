// What makes two findings the same from one build to the next.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "report/report.h"

namespace cuaudit::report {

// The frame's file name, its function and the code on its line: no line number, address, folder, comment or spacing.
std::string frame_identity(const Frame& frame, std::string_view source);

// Orders by the positions of the location and then of the callers.
bool comes_first(const Diagnostic* a, const Diagnostic* b);

std::string make_fingerprint(std::string_view identity, std::size_t ordinal);

// From the rule, the kind and the user's frames. Findings that are otherwise alike are numbered in source order.
void assign_fingerprints(std::span<Diagnostic> diagnostics);

}  // namespace cuaudit::report
