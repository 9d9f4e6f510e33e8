// A set of addresses, in bounded space.
#pragma once

#include <optional>
#include <vector>

#include "core/model/basics.h"

namespace cuaudit::state {

// Past its limit the set closes its smallest gap, so it may hold too much but never too little.
class RangeSet {
 public:
  static constexpr std::size_t limit = 32;

  void add(Range range);

  // The longest run of `range` that is not in the set; empty if there is none.
  [[nodiscard]] Range longest_gap(Range range) const;
  [[nodiscard]] bool empty() const { return ranges_.empty(); }

 private:
  std::vector<Range> ranges_;  // sorted, and none touches another
};

}  // namespace cuaudit::state
