// Looks for a lock, flag or barrier object through which one thread may have passed data to another.
#pragma once

#include "core/trace/code.h"
#include "core/trace/order.h"

namespace cuaudit::trace {

struct HandOff {
  // `too_many` means that both sides have atomics, and more than were searched.
  enum class By : std::uint8_t { nothing, atomics, barrier, too_many };
  By by = By::nothing;
  Index release = no_record, acquire = no_record;
};

class HandOffs {
 public:
  HandOffs(const Order& order, const Code& code);

  // The release must lie between the two in the trace. That tells a lock from a counter: where threads merely count
  // around a race, some two of their accesses have no release between them. The acquire may be anywhere before
  // `second`, because its record is written before it runs or waits.
  [[nodiscard]] HandOff between(Index first, Index second) const;
  // Whether a store follows an atomic on the same address, as one that frees a lock or resets a ticket counter does.
  [[nodiscard]] HandOff before_reset(Index store) const;

 private:
  struct Found {
    std::vector<Index> records;
    bool complete = true;
  };
  [[nodiscard]] Found releases(Index after, Index before) const;
  [[nodiscard]] Found acquires(Index before) const;
  [[nodiscard]] std::uint64_t warp_key(Index index) const;

  const Order& order_;
  std::vector<Index> by_block_, by_warp_;  // atomics, strong accesses, and split and cluster barriers
};

}  // namespace cuaudit::trace
