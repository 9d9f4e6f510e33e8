// Addresses in an ELF file's own terms, and tables of things that cover a stretch of them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cuaudit::report {

using Offset = std::uint64_t;

struct Extent {
  Offset begin = 0;
  Offset end = 0;

  [[nodiscard]] bool contains(Offset address) const { return address >= begin && address < end; }
  bool operator==(const Extent&) const = default;
};

template <class Value>
class ExtentMap {
 public:
  struct Entry {
    Extent extent;
    Value value;
  };

  ExtentMap() = default;
  explicit ExtentMap(std::vector<Entry> entries) : entries_(std::move(entries)) {
    std::ranges::stable_sort(entries_, {}, begin_of);
  }

  // Of entries that begin at the same address, the one given last.
  [[nodiscard]] const Entry* find(Offset address) const {
    const auto after = std::ranges::upper_bound(entries_, address, {}, begin_of);
    return after != entries_.begin() && std::prev(after)->extent.contains(address) ? &*std::prev(after) : nullptr;
  }

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  static Offset begin_of(const Entry& entry) { return entry.extent.begin; }

  std::vector<Entry> entries_;
};

}  // namespace cuaudit::report
