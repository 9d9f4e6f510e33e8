#include "core/model/statistics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/model/format.h"

namespace cuaudit {
namespace {

float from_half(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10U & 0x1FU);
  const auto fraction = static_cast<float>(bits & 0x3FFU);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0x1F) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

// Calls `use` with the number in its own type.
template <class Use>
auto with_number(Element element, std::uint64_t bits, const Use& use) {
  const auto word = static_cast<std::uint32_t>(bits);
  switch (element) {
    case Element::int32:
      return use(static_cast<std::int32_t>(word));
    case Element::float16:
      return use(from_half(bits));
    case Element::bfloat16:
      return use(std::bit_cast<float>(word << 16U));
    case Element::float32:
      return use(std::bit_cast<float>(word));
    case Element::float64:
      return use(std::bit_cast<double>(bits));
    default:
      return use(static_cast<std::int64_t>(bits));
  }
}

template <class Word>
std::uint64_t load(std::span<const std::uint8_t> bytes, std::size_t index) {
  Word word{};
  std::memcpy(&word, &bytes[index * sizeof word], sizeof word);
  return word;
}

}  // namespace

std::uint64_t bits_at(std::span<const std::uint8_t> bytes, Element element, std::size_t index) {
  const unsigned width = width_of(element);
  if (width >= 4) return width == 4 ? load<std::uint32_t>(bytes, index) : load<std::uint64_t>(bytes, index);
  return width == 2 ? load<std::uint16_t>(bytes, index) : bytes[index];
}

Statistics statistics_of(std::span<const std::uint8_t> bytes, Element element) {
  Statistics statistics{.count = bytes.size() / width_of(element), .minimum = HUGE_VAL, .maximum = -HUGE_VAL};
  long double sum = 0;
  for (std::size_t index = 0; index < statistics.count; index++) {
    const double value =
        with_number(element, bits_at(bytes, element, index), [](auto number) { return static_cast<double>(number); });
    if (std::isnan(value)) {
      if (statistics.nans++ == 0) statistics.first_nan = index;
    } else if (std::isinf(value)) {
      statistics.infinities++;
    } else {
      statistics.zeros += value == 0 ? 1 : 0;
      statistics.minimum = std::min(statistics.minimum, value);
      statistics.maximum = std::max(statistics.maximum, value);
      sum += value;
    }
  }
  const std::uint64_t finite = statistics.count - statistics.nans - statistics.infinities;
  if (finite == 0) statistics.minimum = statistics.maximum = 0;
  statistics.mean = finite == 0 ? 0 : static_cast<double>(sum / static_cast<long double>(finite));
  return statistics;
}

std::string format_number(Element element, std::uint64_t bits) {
  return with_number(element, bits, [](auto number) { return formatted("{}", number); });
}

}  // namespace cuaudit
