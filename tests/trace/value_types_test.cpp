#include "core/trace/value_types.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace cuaudit::trace {
namespace {

// `bits_of` turns each of 256 numbers between 1 and 100 into what an access of that size holds.
template <class Bits>
Element type_of(std::uint8_t size, std::string_view kernel, const Bits& bits_of) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> numbers(1, 100);
  ValueTypes types;
  for (int i = 0; i < 256; i++) types.add({.value = bits_of(numbers(random)), .size = size});
  return types.element(narrow_type_in(kernel));
}

std::uint64_t as_float(float number) { return std::bit_cast<std::uint32_t>(number); }
std::uint64_t as_bfloat(float number) { return as_float(number) >> 16U; }
std::uint64_t as_bfloats(float number) { return as_bfloat(number) << 16U | as_bfloat(1 / number / number); }
std::uint64_t as_integer(float number) { return static_cast<std::uint64_t>(number * 100); }

TEST(ValueTypes, TellsNumbersFromIntegers) {
  EXPECT_EQ(type_of(4, "", as_float), Element::float32);
  EXPECT_EQ(type_of(8, "", [](double number) { return std::bit_cast<std::uint64_t>(number / 3); }), Element::float64);
  EXPECT_EQ(type_of(2, "", as_bfloat), Element::bfloat16);
  for (const std::uint8_t size : std::array<std::uint8_t, 3>{2, 4, 8})
    EXPECT_EQ(type_of(size, "", as_integer), Element::unknown);
}

TEST(ValueTypes, TellsTheTwoSidesOfACast) {
  EXPECT_EQ(type_of(4, "cast<c10::BFloat16>", as_bfloats), Element::bfloat16);
  EXPECT_EQ(type_of(4, "cast<c10::BFloat16>", as_float), Element::float32);
  EXPECT_EQ(type_of(4, "cast<c10::Half>", as_float), Element::float32);
}

TEST(ValueTypes, DoesNotTakeWholeFloatsForPairs) {
  const auto whole = [](float number) { return as_float(static_cast<float>(static_cast<int>(number * 10))); };
  EXPECT_NE(type_of(4, "cast<c10::BFloat16>", whole), Element::bfloat16);
}

}  // namespace
}  // namespace cuaudit::trace
