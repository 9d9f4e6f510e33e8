// The sizes of live heap blocks, kept at the cost of one table word for each malloc and free.
//
// The tables are direct-mapped caches with no locks. A collision forgets a block, which is then unknown and gives no
// finding; a block is never reported with a wrong size.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "model/basics.h"

namespace cuaudit::probe::heap {

inline constexpr std::uint64_t small_limit = 1024;
inline constexpr unsigned size_bits = 16;

// Every block, by its exact address: the address, and below it a small block's size or a large one's mark.
extern std::array<std::atomic<std::uint64_t>, 1U << 18U> starts __attribute__((visibility("hidden")));

// Neighbours in the heap are neighbours here, so the table is as cache-friendly as the program.
inline std::atomic<std::uint64_t>& start_slot(std::uint64_t address) {
  return starts[((address >> 4U) + (address >> 22U) * 9) % starts.size()];
}

void note_large(std::uint64_t address, std::uint64_t size);

inline void note(const void* block, std::uint64_t size) {
  const std::uint64_t address = raw(address_of(block));
  if (size >= small_limit) [[unlikely]] {
    return note_large(address, size);
  }
  // Large blocks are the ones that get copied, so small ones never push them out.
  auto& slot = start_slot(address);
  if ((slot.load(std::memory_order_relaxed) & small_limit) == 0)
    slot.store(address << size_bits | size, std::memory_order_relaxed);
}

inline void forget(const void* block) {
  const std::uint64_t address = raw(address_of(block));
  auto& slot = start_slot(address);
  if (slot.load(std::memory_order_relaxed) >> size_bits == address) slot.store(0, std::memory_order_relaxed);
}

inline bool starts_block(Address address) {
  return address != Address{} && start_slot(raw(address)).load(std::memory_order_relaxed) >> size_bits == raw(address);
}

std::optional<Range> block_at(Address address);

}  // namespace cuaudit::probe::heap
