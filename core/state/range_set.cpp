#include "core/state/range_set.h"

#include <algorithm>

namespace cuaudit::state {
namespace {

Range hull(Range a, Range b) {
  const Address begin = std::min(a.begin, b.begin);
  return {begin, std::max(a.end(), b.end()) - begin};
}

}  // namespace

void RangeSet::add(Range range) {
  if (range.size == 0) return;
  auto first = std::find_if(ranges_.begin(), ranges_.end(), [&](Range each) { return each.end() >= range.begin; });
  if (first != ranges_.end() && first->covers(range)) return;
  auto last = first;
  for (; last != ranges_.end() && last->begin <= range.end(); ++last) range = hull(range, *last);
  ranges_.insert(ranges_.erase(first, last), range);
  if (ranges_.size() <= limit) return;

  const auto gap_after = [](auto at) { return (at + 1)->begin - at->end(); };
  auto closest = ranges_.begin();
  for (auto at = closest; at + 1 != ranges_.end(); ++at) {
    if (gap_after(at) < gap_after(closest)) closest = at;
  }
  *closest = hull(*closest, *(closest + 1));
  ranges_.erase(closest + 1);
}

Range RangeSet::longest_gap(Range range) const {
  Range longest{range.begin, 0};
  Address at = range.begin;
  const auto gap_until = [&](Address end) {
    if (end > at && end - at > longest.size) longest = {at, end - at};
  };
  for (const Range& each : ranges_) {
    gap_until(std::min(each.begin, range.end()));
    at = std::max(at, each.end());
  }
  gap_until(range.end());
  return longest;
}

}  // namespace cuaudit::state
