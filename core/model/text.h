// Text helpers that several stages need.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/model/basics.h"

namespace cuaudit {

std::string_view trim(std::string_view text);

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

// The second half is empty if the separator is absent.
std::pair<std::string_view, std::string_view> split_once(std::string_view text, char separator);

// Trims each piece and leaves out the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

// Decimal, or hexadecimal after "0x".
std::optional<std::uint64_t> parse_number(std::string_view text);

// "400 B", "4.0 MiB".
std::string format_size(Bytes bytes);

// Quoted, where it must be, so that a POSIX shell reads it as one word.
std::string shell_word(const std::string& word);

// Returns a name that is not mangled as it is.
std::string demangle(const std::string& symbol);

}  // namespace cuaudit
