// Follows values that were read from unwritten shared memory through one block, to see whether they leave it.
//
// A scan over a padded array reads such values and stores them back into the padding, which nothing else reads. The
// trace does not show registers, so a value is known to be harmless only if its reader stores to shared memory before
// the next barrier, and its warp stores nothing to global memory by then.
#pragma once

#include <unordered_set>

#include "core/trace/order.h"

namespace cuaudit::trace {

class SharedSpread {
 public:
  // Takes the block's barrier intervals in turn. `unwritten` has those of its reads, in order.
  void add_interval(const Order& order, std::span<const Index> interval, std::span<const Index> unwritten);

  [[nodiscard]] bool may_be_used() const { return may_be_used_; }

 private:
  std::unordered_set<std::uint64_t> words_;  // that hold such a value
  bool may_be_used_ = false;
};

}  // namespace cuaudit::trace
