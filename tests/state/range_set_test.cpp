// A RangeSet is exact up to its limit, and past it only ever holds too much.
#include "core/state/range_set.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bitset>

namespace cuaudit::state {
namespace {

constexpr Bytes space = 1024;

Range any_range(Bytes longest) {
  const auto below = [](Bytes bound) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Bytes>(0, bound)); };
  const Bytes size = below(longest);
  return {Address{below(space - size)}, size};
}

struct Modelled {
  Modelled(std::size_t count, Bytes longest) {
    for (std::size_t i = 0; i < count; i++) {
      const Range range = any_range(longest);
      set.add(range);
      for (Bytes at = 0; at < range.size; at++) exact.set(raw(range.begin) + at);
    }
  }

  RangeSet set;
  std::bitset<space> exact;
};

RC_GTEST_PROP(RangeSet, FindsTheLongestGapWithinItsLimit, ()) {
  const Modelled both(*rc::gen::inRange<std::size_t>(0, RangeSet::limit + 1), 60);
  const Range asked = any_range(space);
  Range longest{asked.begin, 0};
  Bytes run = 0;
  for (Bytes at = raw(asked.begin); at < raw(asked.end()); at++) {
    run = both.exact[at] ? 0 : run + 1;
    if (run > longest.size) longest = {Address{at + 1 - run}, run};
  }
  RC_ASSERT(both.set.longest_gap(asked) == longest);
  RC_ASSERT(both.set.empty() == both.exact.none());
}

RC_GTEST_PROP(RangeSet, NeverLosesAnAddress, ()) {
  const Modelled both(4 * RangeSet::limit, 4);
  for (Bytes at = 0; at < space; at++) RC_ASSERT(!both.exact[at] || both.set.longest_gap({Address{at}, 1}).size == 0);
}

TEST(RangeSet, ClosesItsSmallestGapPastTheLimit) {
  RangeSet set;
  for (Bytes i = 0; i < RangeSet::limit; i++) set.add({Address{100 * i}, 10});
  set.add({Address{515}, 1});
  EXPECT_EQ(set.longest_gap({Address{500}, 16}).size, 0U);
  EXPECT_EQ(set.longest_gap({Address{500}, 110}), (Range{Address{516}, 84}));
}

}  // namespace
}  // namespace cuaudit::state
