#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <climits>
#include <cmath>

#include "core/model/statistics.h"
#include "tests/support/host_kernels.h"

namespace cuaudit::test {
namespace {

struct alignas(512) Block {
  std::array<std::uint8_t, 8192> bytes{};

  template <class T>
  T* as() {
    return reinterpret_cast<T*>(bytes.data());
  }
  Range range(Bytes offset, Bytes size) { return {address_of(bytes.data()) + offset, size}; }
  Summary summary(Element element, Bytes offset = 0, Bytes size = 4096) {
    return read_on_host({.contents = range(offset, size), .element = element}).contents.value_or(Summary{});
  }
};

TEST(Tally, NewMemoryIsUnsetInEveryType) {
  Block block;
  poison_new(block.range(0, 4096), 2048);
  for (std::size_t element = 0; element < names_of<Element>.size(); element++) {
    const Summary summary = block.summary(static_cast<Element>(element));
    EXPECT_EQ(summary.unset.count, 4096);
    EXPECT_EQ(summary.unset_runs, 1);
    EXPECT_EQ(summary.set_end + summary.nans.count + summary.from_poison.count + summary.from_redzone.count, 0);
  }
}

TEST(Tally, TellsComputedNansFromStoredOnesAndInfinities) {
  Block block;
  auto* values = block.as<float>();
  values[5] = NAN;
  values[7] = values[9] = std::bit_cast<float>(0x7FFFFFFF);
  values[11] = -INFINITY;
  values[13] = INFINITY;
  const Summary summary = block.summary(Element::float32);
  EXPECT_EQ(summary.stored_nans, 1);
  EXPECT_EQ(summary.nans.count, 2);
  EXPECT_EQ(summary.nans.first, 28);
  EXPECT_EQ(summary.infinities.count, 1);
  EXPECT_EQ(summary.infinities.first, 52);
  EXPECT_EQ(block.summary(Element::int32).nans.count, 0);
}

TEST(Tally, FindsTheNansOfSixteenBitTypes) {
  Block block;
  block.as<std::uint16_t>()[3] = 0x7FFF;
  block.as<std::uint16_t>()[4] = 0x7C01;
  EXPECT_EQ(block.summary(Element::float16).nans.count, 2);
  EXPECT_EQ(block.summary(Element::bfloat16).nans.count, 1);
  EXPECT_EQ(block.summary(Element::bfloat16).nans.first, 6);
}

TEST(Tally, CommonIntegersAreNotTakenForTheFill) {
  Block block;
  std::ranges::copy(std::array{INT_MAX, INT_MIN, 0, 0, INT_MAX - 1, -1, 0x7F7F7F7F, 0x3F3F3F3F}, block.as<int>());
  EXPECT_EQ(block.summary(Element::int32).from_poison.count, 0);
}

RC_GTEST_PROP(Tally, SeesAChangedByteOnlyInsideItsRange, ()) {
  Block block;
  const auto offset = *rc::gen::inRange<Bytes>(0, 64);
  const auto size = *rc::gen::inRange<Bytes>(1, 5000);
  const auto changed = *rc::gen::inRange<Bytes>(0, offset + size + 16);
  const Summary before = block.summary(Element::unknown, offset, size);
  block.bytes.at(changed) = *rc::gen::nonZero<std::uint8_t>();
  const bool inside = changed >= offset && changed < offset + size;
  RC_ASSERT((block.summary(Element::unknown, offset, size).parts != before.parts) == inside);
}

RC_GTEST_PROP(Tally, FindsAnyByteOfAGuard, ()) {
  Block block;
  const auto size = *rc::gen::inRange<Bytes>(1, 2048);
  const auto changed = *rc::gen::inRange<Bytes>(0, 1536);
  poison_new(block.range(0, size), 4096 - size);
  const ScanRequest scan{.rear = block.range(size, 1536)};
  RC_ASSERT(read_on_host(scan).rear.end == Bytes{0});
  block.bytes.at(size + changed) ^= 1U;
  RC_ASSERT(read_on_host(scan).rear.begin == changed);
  RC_ASSERT(read_on_host(scan).rear.end == changed + 1);
}

TEST(Statistics, LeaveOutWhatIsNotFinite) {
  Block block;
  std::ranges::copy(std::array{0.0F, -2.0F, INFINITY, NAN, 8.0F}, block.as<float>());
  const Statistics statistics = statistics_of(std::span(block.bytes).first(22), Element::float32);
  EXPECT_EQ(
      std::tuple(statistics.count, statistics.zeros, statistics.nans, statistics.infinities, statistics.first_nan),
      std::tuple(5, 1, 1, 1, 3));
  EXPECT_EQ(std::tuple(statistics.minimum, statistics.maximum, statistics.mean), std::tuple(-2, 8, 2));
}

TEST(Statistics, NumbersAreShownInTheirOwnType) {
  EXPECT_EQ(format_number(Element::int32, 0xFFFFFFFF), "-1");
  EXPECT_EQ(format_number(Element::float16, 0xC100), "-2.5");
  EXPECT_EQ(format_number(Element::bfloat16, 0x3FC0), "1.5");
  EXPECT_EQ(format_number(Element::float32, 0x3DCCCCCD), "0.1");
}

}  // namespace
}  // namespace cuaudit::test
