// Which pages have ever held an allocation of CUDA's. It tells most stale words from pointers at the cost of one bit.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "core/model/basics.h"

namespace cuaudit::probe {

class CudaPages {
 public:
  void add(Range range) {
    const std::uint64_t first = raw(range.begin) >> page_bits;
    const std::uint64_t count = std::min((raw(range.end()) >> page_bits) - first + 1, page_count);
    for (std::uint64_t page = first; page < first + count; page++)
      words_[page % page_count / 64].fetch_or(std::uint64_t{1} << page % 64, std::memory_order_relaxed);
  }

  // Never false within a range that was added. Distant pages share a bit, so it can be true elsewhere.
  [[nodiscard]] bool may_hold(std::uint64_t address) const {
    const std::uint64_t page = address >> page_bits;
    return (words_[page % page_count / 64].load(std::memory_order_relaxed) >> page % 64) % 2 != 0;
  }

 private:
  static constexpr unsigned page_bits = 21;
  static constexpr std::uint64_t page_count = std::uint64_t{1} << 19U;

  std::array<std::atomic<std::uint64_t>, page_count / 64> words_{};
};

}  // namespace cuaudit::probe
