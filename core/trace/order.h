// The order that each thread's program, whole-block barriers and warp barriers give to a trace.
#pragma once

#include "core/trace/access.h"

namespace cuaudit::trace {

class Order {
 public:
  explicit Order(std::span<const Record> records);
  Order(const Order&) = delete;
  Order& operator=(const Order&) = delete;

  const Record& operator[](Index index) const { return records_[index]; }
  [[nodiscard]] std::span<const Record> records() const { return records_; }
  // Each block's well-formed records in trace order, but for its warp and block barriers.
  [[nodiscard]] const std::vector<std::span<const Index>>& blocks() const { return blocks_; }
  // The same, one block after another.
  [[nodiscard]] std::span<const Index> by_block() const { return by_block_; }
  [[nodiscard]] bool has(Step step) const { return (steps_ >> static_cast<unsigned>(step) & 1) != 0; }
  [[nodiscard]] bool has_named_barrier() const { return has_named_barrier_; }

  // How many whole-block barriers the thread had passed.
  [[nodiscard]] std::uint32_t interval(Index index) const { return stamps_[index].interval; }
  // Where the thread last left a barrier of its whole warp, and whether it has passed one of fewer lanes since.
  [[nodiscard]] Index warp_interval(Index index) const { return clocks_[stamps_[index].clock].whole_warp; }
  [[nodiscard]] bool follows_partial_barrier(Index index) const { return clocks_[stamps_[index].clock].lanes != 0; }

  [[nodiscard]] bool precedes(Index first, Index second) const;
  [[nodiscard]] bool are_ordered(Index a, Index b) const { return precedes(std::min(a, b), std::max(a, b)); }

 private:
  using PerLane = std::array<std::uint32_t, warp_size>;
  // A vector clock: for each lane, the place in the trace before which its records are ordered. It is `time` for
  // `lanes` and the later of `whole_warp` and an entry of `others_` for the rest, so that most barriers need no new
  // array.
  struct Clock {
    Index whole_warp = 0, time = 0;
    std::uint32_t lanes = 0, others = 0;
  };
  struct Stamp {
    std::uint32_t interval = 0, clock = 0;
  };
  struct Warp {
    std::uint32_t interval = 0, at_block_barrier = 0, waiting = 0;
    PerLane waits_for{}, clock{};
  };

  void add(Warp& warp, Index index);
  void arrive(Warp& warp, std::uint32_t lanes, std::uint32_t mask, Index now);
  void leave(Warp& warp, std::uint32_t lanes, Index now);
  void join(Warp& warp, std::uint32_t arrived, std::uint32_t mask, Index now);
  [[nodiscard]] Index time_of(const Clock& clock, unsigned lane) const;

  std::span<const Record> records_;
  std::vector<Index> by_block_;
  std::vector<std::span<const Index>> blocks_;
  std::vector<Stamp> stamps_;
  std::vector<Clock> clocks_{Clock{}};
  std::vector<PerLane> others_{PerLane{}};
  unsigned steps_ = 0;
  bool has_named_barrier_ = false;
};

}  // namespace cuaudit::trace
