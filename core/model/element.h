// The types of number that a buffer can be read as. The summary kernel includes this too.
#pragma once

#include <cstdint>

namespace cuaudit {

enum class Element : std::uint8_t { unknown, int32, int64, float16, bfloat16, float32, float64 };

constexpr bool is_floating(Element element) { return element >= Element::float16; }

// In bytes.
constexpr unsigned width_of(Element element) {
  if (element == Element::unknown) return 1;
  if (element == Element::float16 || element == Element::bfloat16) return 2;
  return element == Element::int64 || element == Element::float64 ? 8 : 4;
}

}  // namespace cuaudit
