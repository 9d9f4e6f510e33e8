// Bytes read as numbers: one at a time, or as statistics.
#pragma once

#include <span>
#include <string>

#include "core/model/element.h"

namespace cuaudit {

// Stored in journals byte for byte.
struct Statistics {
  std::uint64_t count = 0;  // 0 if none were taken
  std::uint64_t zeros = 0, nans = 0, infinities = 0;
  std::uint64_t first_nan = 0;
  double minimum = 0, maximum = 0, mean = 0;  // of the finite ones
};

// Here and below, integers are taken as signed.
Statistics statistics_of(std::span<const std::uint8_t> bytes, Element element);

// The element at that index, which must lie within the bytes.
std::uint64_t bits_at(std::span<const std::uint8_t> bytes, Element element, std::size_t index);

std::string format_number(Element element, std::uint64_t bits);

}  // namespace cuaudit
