// Makes any bytes safe to show on a terminal or to put in XML.
#pragma once

#include <string>
#include <string_view>

namespace cuaudit::report {

// Valid UTF-8 on one line. A tab becomes a space; control characters and invalid bytes are spelled as \x1b.
std::string printable(std::string_view text);

}  // namespace cuaudit::report
