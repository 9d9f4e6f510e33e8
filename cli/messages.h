// What the command says and returns when it is itself in trouble.
#pragma once

#include <iostream>
#include <string_view>

#include "report/wording/printable.h"

namespace cuaudit::cli {

// Misuse, or a report that is not whole.
inline constexpr int trouble_status = 2;

inline void complain(std::string_view text) { std::cerr << "cuaudit: " + report::printable(text) + '\n'; }

}  // namespace cuaudit::cli
