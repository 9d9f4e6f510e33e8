#include "core/trace/order.h"

namespace cuaudit::trace {

Order::Order(std::span<const Record> records) : records_(records), stamps_(records.size()) {
  // A warp's records lie together, so sorting runs of one block is much cheaper than sorting records.
  std::vector<std::span<const Record>> runs;
  for_each_run(
      records, [](const Record& record) { return record.block; }, [&](auto run) { runs.push_back(run); });
  std::vector<Index> sorted(runs.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  const auto block_of = [&](Index run) { return runs[run].front().block; };
  sort_by(sorted, block_of);

  // `blocks_` points into this, so it must never grow.
  by_block_.reserve(records.size());
  std::array<Warp, max_block_size / warp_size> warps;
  for_each_run(std::span(sorted), block_of, [&](std::span<Index> block) {
    const std::size_t start = by_block_.size();
    std::uint32_t seen = 0;
    for (const Index run : block) {
      for (const Record& record : runs[run]) {
        if (!is_well_formed(record)) continue;
        seen |= 1U << warp_of(record);
        add(warps[warp_of(record)], static_cast<Index>(&record - records.data()));
      }
    }
    blocks_.emplace_back(std::span(by_block_).subspan(start));
    for_each_bit(seen, [&](unsigned warp) { warps[warp] = {}; });
  });
}

void Order::add(Warp& warp, Index index) {
  const Record& record = records_[index];
  const std::uint32_t lanes = lanes_of(record);
  steps_ |= 1U << static_cast<unsigned>(record.step);
  if ((warp.waiting & lanes) != 0) leave(warp, lanes, index);
  if (record.step == Step::warp_barrier) {
    arrive(warp, lanes, static_cast<std::uint32_t>(record.address) | lanes, index);
  } else if (record.step != Step::block_barrier) {
    const bool passed = (warp.at_block_barrier & lanes) != 0;
    stamps_[index] = {warp.interval + (passed ? 1 : 0), warp.clock[record.thread % warp_size]};
    by_block_.push_back(index);
  } else if (record.address != 0) {
    has_named_barrier_ = true;
  } else if ((warp.at_block_barrier & lanes) != 0) {
    warp.interval++;
    warp.at_block_barrier = lanes;
  } else {
    warp.at_block_barrier |= lanes;
  }
}

void Order::arrive(Warp& warp, std::uint32_t lanes, std::uint32_t mask, Index now) {
  if (lanes == mask) return join(warp, lanes, mask, now);
  warp.waiting |= lanes;
  for_each_bit(lanes, [&](unsigned lane) { warp.waits_for[lane] = mask; });
}

// A lane that has exited never arrives, so only a waiting lane's next record shows that the barrier is complete.
void Order::leave(Warp& warp, std::uint32_t lanes, Index now) {
  while ((warp.waiting & lanes) != 0) {
    const std::uint32_t mask = warp.waits_for[static_cast<unsigned>(std::countr_zero(warp.waiting & lanes))];
    std::uint32_t arrived = 0;
    for_each_bit(warp.waiting, [&](unsigned lane) { arrived |= warp.waits_for[lane] == mask ? 1U << lane : 0; });
    warp.waiting &= ~arrived;
    join(warp, arrived, mask, now);
  }
}

void Order::join(Warp& warp, std::uint32_t arrived, std::uint32_t mask, Index now) {
  const auto id = static_cast<std::uint32_t>(clocks_.size());
  if (mask == ~0U) {
    clocks_.push_back({.whole_warp = now});
    return warp.clock.fill(id);
  }
  std::uint32_t last = warp.clock[static_cast<unsigned>(std::countr_zero(mask))];
  Clock joined = clocks_[last];
  bool others_change = (joined.lanes & ~mask) != 0;
  for_each_bit(mask, [&](unsigned lane) { others_change |= warp.clock[lane] != last; });
  if (others_change) {
    PerLane others{};
    last = id;
    for_each_bit(mask, [&](unsigned lane) {
      if (std::exchange(last, warp.clock[lane]) == warp.clock[lane]) return;
      for_each_bit(~mask,
                   [&](unsigned other) { others[other] = std::max(others[other], time_of(clocks_[last], other)); });
    });
    joined.others = static_cast<std::uint32_t>(others_.size());
    others_.push_back(others);
  }
  joined.time = now;
  joined.lanes = mask;
  clocks_.push_back(joined);
  for_each_bit(arrived, [&](unsigned lane) { warp.clock[lane] = id; });
}

Index Order::time_of(const Clock& clock, unsigned lane) const {
  return (clock.lanes >> lane & 1) != 0 ? clock.time : std::max(clock.whole_warp, others_[clock.others][lane]);
}

bool Order::precedes(Index first, Index second) const {
  const Record &a = records_[first], &b = records_[second];
  if (first >= second || a.block != b.block) return false;
  if (a.thread == b.thread || interval(first) < interval(second)) return true;
  if (warp_of(a) != warp_of(b)) return false;
  return (lanes_of(a) & lanes_of(b)) != 0 || first < time_of(clocks_[stamps_[second].clock], a.thread % warp_size);
}

}  // namespace cuaudit::trace
