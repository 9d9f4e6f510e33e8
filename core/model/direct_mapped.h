// A direct-mapped cache, for the front of a hash table that is read at each call. A hit reads one cache line, where
// std::unordered_map reads three, and the audited program has usually evicted them all since the call before.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace cuaudit {

// `Value{}` stands for none.
template <class Value, std::size_t size>
class DirectMapped {
 public:
  // The place of that key's value. It is emptied if another key had it.
  Value& operator[](std::uint64_t key) {
    Entry& entry = entries_[key * 0x9E3779B97F4A7C15U >> (64 - std::countr_zero(size))];
    if (entry.key != key) entry = {key};
    return entry.value;
  }

 private:
  static_assert(std::has_single_bit(size) && size > 1);

  struct Entry {
    std::uint64_t key = 0;
    Value value{};
  };

  std::array<Entry, size> entries_{};
};

}  // namespace cuaudit
