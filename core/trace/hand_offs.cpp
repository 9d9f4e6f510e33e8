#include "core/trace/hand_offs.h"

#include <tuple>

namespace cuaudit::trace {
namespace {

// Records searched on each side of an access, in its warp and again in its block.
constexpr std::ptrdiff_t search_limit = 256;

auto object_of(const Record& record) {
  if (record.step == Step::cluster_barrier) return std::tuple(0, std::uint32_t{0}, std::uint64_t{0});
  if (record.step == Step::split_barrier) return std::tuple(1, record.block, record.address);
  return std::tuple(record.shared ? 2 : 3, record.shared ? record.block : 0, record.address);
}

template <typename Iterator, typename Wanted>
bool collect(Iterator begin, Iterator end, std::vector<Index>& found, Wanted wanted) {
  if (begin < end) std::copy_if(begin, begin + std::min(end - begin, search_limit), std::back_inserter(found), wanted);
  return end - begin <= search_limit;
}

}  // namespace

HandOffs::HandOffs(const Order& order, const Code& code) : order_(order) {
  std::uint64_t asked = ~std::uint64_t{0};
  bool strong = false;
  for (const Index index : order.by_block()) {
    const Record& record = order[index];
    if (record.step == Step::read || is_store(record)) {
      if (record.shared) continue;
      if (std::exchange(asked, record.instruction) != record.instruction) strong = code.is_strong(record.instruction);
      if (!strong) continue;
    }
    by_block_.push_back(index);
  }
  by_warp_ = by_block_;
  for_each_run(
      std::span(by_warp_), [&](Index index) { return order[index].block; },
      [&](std::span<Index> block) { sort_by(block, [&](Index index) { return warp_of(order[index]); }); });
}

std::uint64_t HandOffs::warp_key(Index index) const {
  return std::uint64_t{order_[index].block} << 8 | warp_of(order_[index]);
}

HandOffs::Found HandOffs::releases(Index after, Index before) const {
  const std::uint32_t block = order_[after].block;
  const auto wanted = [&](Index index) { return order_[index].step != Step::read && order_.precedes(after, index); };
  const auto in_warp = [&](Index limit) {
    return std::partition_point(by_warp_.begin(), by_warp_.end(), [&](Index index) {
      return std::pair(warp_key(index), index) < std::pair(warp_key(after), limit);
    });
  };
  const auto next_interval = std::partition_point(by_block_.begin(), by_block_.end(), [&](Index index) {
    return std::pair(order_[index].block, order_.interval(index)) <= std::pair(block, order_.interval(after));
  });
  const auto end = std::partition_point(by_block_.begin(), by_block_.end(), [&](Index index) {
    return std::pair(order_[index].block, index) < std::pair(block, before);
  });
  Found found;
  found.complete &= collect(in_warp(after), in_warp(before), found.records, wanted);
  found.complete &= collect(next_interval, end, found.records, wanted);
  return found;
}

HandOffs::Found HandOffs::acquires(Index before) const {
  const auto wanted = [&](Index index) { return !is_store(order_[index]) && order_.precedes(index, before); };
  const auto in_warp = [&](Index limit) {
    return std::reverse_iterator(std::partition_point(by_warp_.begin(), by_warp_.end(), [&](Index index) {
      return std::pair(warp_key(index), index) < std::pair(warp_key(before), limit);
    }));
  };
  const auto in_block = [&](std::uint32_t interval) {
    return std::reverse_iterator(std::partition_point(by_block_.begin(), by_block_.end(), [&](Index index) {
      return std::pair(order_[index].block, order_.interval(index)) < std::pair(order_[before].block, interval);
    }));
  };
  Found found;
  found.complete &= collect(in_warp(before), in_warp(0), found.records, wanted);
  found.complete &= collect(in_block(order_.interval(before)), in_block(0), found.records, wanted);
  return found;
}

HandOff HandOffs::between(Index first, Index second) const {
  Found from = releases(first, second);
  if (from.records.empty() && from.complete) return {};
  const Found to = acquires(second);
  if (to.records.empty() && to.complete) return {};
  const auto object = [&](Index index) { return object_of(order_[index]); };
  std::ranges::sort(from.records, {}, object);
  HandOff found{.by = from.complete && to.complete ? HandOff::By::nothing : HandOff::By::too_many};
  for (const Index acquire : to.records) {
    const auto release = std::ranges::lower_bound(from.records, object(acquire), {}, object);
    if (release == from.records.end() || object(*release) != object(acquire) || object(acquire) == object(first))
      continue;
    if (!is_access(order_[acquire])) return {HandOff::By::barrier, *release, acquire};
    found = {HandOff::By::atomics, *release, acquire};
  }
  return found;
}

HandOff HandOffs::before_reset(Index store) const {
  for (const Index acquire : acquires(store).records) {
    if (order_[acquire].step == Step::atomic && object_of(order_[acquire]) == object_of(order_[store])) {
      return {HandOff::By::atomics, store, acquire};
    }
  }
  return {};
}

}  // namespace cuaudit::trace
