// The bytes that a record touches, and sorting and grouping of records by their places in the trace.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "core/trace/record.h"

namespace cuaudit::trace {

using Index = std::uint32_t;
inline constexpr Index no_record = ~Index{0};
inline constexpr unsigned warp_size = 32, max_block_size = 1024, cell_size = 16;
inline constexpr std::size_t max_reports = 8;

inline bool is_access(const Record& record) { return record.step <= Step::async_write; }
inline bool is_store(const Record& record) { return record.step == Step::write || record.step == Step::async_write; }
inline unsigned warp_of(const Record& record) { return record.thread / warp_size; }
inline std::uint32_t lanes_of(const Record& record) {
  return 1U << record.thread % warp_size | (is_access(record) ? 0 : static_cast<std::uint32_t>(record.value));
}
inline bool same_thread(const Record& a, const Record& b) { return a.block == b.block && a.thread == b.thread; }

// A cell is as wide as the widest access, so no access lies in two.
inline std::uint64_t cell_of(const Record& record) { return record.address / cell_size; }

// A bit for each byte of the cell.
inline unsigned bytes_of(const Record& record) {
  return (record.used & ((1U << record.size) - 1)) << record.address % cell_size;
}

inline bool is_well_formed(const Record& record) {
  if (record.thread >= max_block_size || record.step > Step::split_barrier) return false;
  const unsigned below = record.size - 1U;
  return !is_access(record) || (below < cell_size && ((record.size | record.address) & below) == 0);
}

inline bool store_one_value(const Record& a, const Record& b) {
  return a.step == Step::write && b.step == Step::write && a.address == b.address && a.size == b.size &&
         a.value == b.value;
}

template <typename Visit>
void for_each_bit(std::uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<unsigned>(std::countr_zero(bits)));
}

// Visits each longest run of neighbours that have one key.
template <typename Item, typename Key, typename Visit>
void for_each_run(std::span<Item> items, Key key, Visit visit) {
  for (std::size_t begin = 0, end = 0; begin < items.size(); begin = end) {
    const auto first = key(items[begin]);
    while (++end < items.size() && key(items[end]) == first) {
    }
    visit(items.subspan(begin, end - begin));
  }
}

// A stable radix sort, because comparing a million records would take longer than the rest of the search.
template <typename Key>
void sort_by(std::span<Index> items, Key key) {
  if (std::ranges::is_sorted(items, {}, key)) return;
  if (items.size() < 128) return void(std::ranges::stable_sort(items, {}, key));
  constexpr unsigned digits = 1U << 11;
  std::uint64_t varying = 0;
  const std::uint64_t first = key(items[0]);
  for (const Index item : items) varying |= key(item) ^ first;
  std::vector<std::uint64_t> from(items.size()), to(items.size());
  while (varying != 0) {
    // Each round sorts by 32 bits of the key, which travel in one word with the index.
    const int low = std::countr_zero(varying);
    for (std::size_t i = 0; i < items.size(); i++) from[i] = std::uint64_t{key(items[i])} >> low << 32 | items[i];
    for (std::uint64_t left = varying >> low << 32; left != 0; from.swap(to)) {
      const int shift = std::countr_zero(left);
      std::array<Index, digits> starts{};
      for (const std::uint64_t word : from) starts[(word >> shift) % digits]++;
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
      for (const std::uint64_t word : from) to[starts[(word >> shift) % digits]++] = word;
      left &= ~(std::uint64_t{digits - 1} << shift);
    }
    std::ranges::transform(from, items.begin(), [](std::uint64_t word) { return static_cast<Index>(word); });
    varying &= ~(std::uint64_t{0xffffffff} << low);
  }
}

}  // namespace cuaudit::trace
