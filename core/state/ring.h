// The latest items of a sequence, in storage that is allocated once and reused.
#pragma once

#include <cstdint>
#include <vector>

namespace cuaudit::state {

// Items are numbered from 0 as they are added.
template <class Item, std::size_t capacity>
class Ring {
 public:
  void push(const Item& item) {
    if (items_.size() < capacity) {
      items_.push_back(item);
    } else {
      items_[end_ % capacity] = item;
      // The oldest items have long left the processor's cache, and dozens may be added at once.
      __builtin_prefetch(&items_[(end_ + 1 + 2048 / sizeof(Item)) % capacity], 1);
    }
    end_++;
  }

  // The number of the oldest item that is still held, and that of the next to be added.
  [[nodiscard]] std::uint64_t first() const { return end_ - items_.size(); }
  [[nodiscard]] std::uint64_t next() const { return end_; }
  [[nodiscard]] bool full() const { return items_.size() == capacity; }

  const Item& operator[](std::uint64_t number) const { return items_[number % capacity]; }
  Item& operator[](std::uint64_t number) { return items_[number % capacity]; }

 private:
  std::vector<Item> items_;
  std::uint64_t end_ = 0;
};

}  // namespace cuaudit::state
