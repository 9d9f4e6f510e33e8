// How the summary kernel takes a buffer's statistics. The host compiles this too, to read the result and for tests.
#pragma once

#include <cstring>

#include "core/probe/summary/tally.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device code
namespace cuaudit::probe {

template <class To, class From>
CUAUDIT_BOTH To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

inline constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63U;

// Integers that compare as the numbers do, all above 0.
CUAUDIT_BOTH std::uint64_t ordered(double number) {
  const auto bits = same_bits<std::uint64_t>(number);
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}

CUAUDIT_BOTH double from_ordered(std::uint64_t word) {
  return same_bits<double>((word & sign_bit) != 0 ? word ^ sign_bit : ~word);
}

// For the words from `word::finite` on.
CUAUDIT_BOTH std::uint64_t combined(unsigned index, std::uint64_t a, std::uint64_t b) {
  if (index < word::sum) return a + b;
  if (index < word::minimum) return same_bits<std::uint64_t>(same_bits<double>(a) + same_bits<double>(b));
  return a > b ? a : b;
}

// What one thread has seen.
struct Moments {
  std::uint64_t words[word::count - word::finite];

  CUAUDIT_BOTH void add(unsigned index, std::uint64_t value) {
    words[index - word::finite] = combined(index, words[index - word::finite], value);
  }
};

// The number must be finite.
template <Element element>
CUAUDIT_BOTH double number_in(std::uint64_t bits) {
  const auto low = static_cast<std::uint32_t>(bits);
  switch (element) {
    case Element::int32:
      return static_cast<std::int32_t>(low);
    case Element::int64:
      return static_cast<double>(static_cast<std::int64_t>(bits));
    case Element::float16:
      return 0x1P112 * same_bits<float>((low & 0x8000U) << 16U | (low & 0x7FFFU) << 13U);
    case Element::bfloat16:
      return same_bits<float>(low << 16U);
    case Element::float32:
      return same_bits<float>(low);
    default:
      return same_bits<double>(bits);
  }
}

template <Element element>
CUAUDIT_BOTH void add_moments(Moments& moments, Span span, std::uint64_t address, std::uint64_t unit) {
  using Type = Numbers<element>;
  constexpr std::uint64_t near = std::uint64_t{1} << 37U;
  if (element == Element::unknown || element == Element::int64)
    moments.add(word::addresses, unit - address + near < 2 * near ? 1 : 0);
  const std::uint64_t end = element == Element::unknown ? address : address + unit_size;
  for (std::uint64_t at = address; at < end; at += Type::width) {
    const std::uint64_t bits = unit >> 8 * (at - address) & Type::mask;
    if (at < span.begin || at + Type::width > span.end || Type::is_unset(unit, at - at % Type::fill_width) ||
        (Type::floating && (bits & Type::infinity) == Type::infinity)) {
      continue;
    }
    const double number = number_in<element>(bits);
    const bool negated = (unit_hash(at - span.begin, 1) * 0x9E3779B97F4A7C15U & sign_bit) != 0;
    moments.add(word::finite, 1);
    moments.add(word::zeros, number == 0 ? 1 : 0);
    moments.add(word::sum, same_bits<std::uint64_t>(number));
    moments.add(word::squares, same_bits<std::uint64_t>(number * number));
    moments.add(word::projection, same_bits<std::uint64_t>(negated ? -number : number));
    moments.add(word::minimum, ordered(-number));
    moments.add(word::maximum, ordered(number));
  }
}

}  // namespace cuaudit::probe
// NOLINTEND(modernize-avoid-c-arrays)
