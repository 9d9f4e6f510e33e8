// String formatting. The fmt library is compiled once, behind this header.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace cuaudit {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

template <class... Arguments>
std::string formatted(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

std::string joined(std::span<const std::string> parts, std::string_view separator);

// Two digits for each byte.
std::string hexadecimal(std::span<const std::uint8_t> bytes, std::string_view separator = {});

}  // namespace cuaudit
