// The sizes of live heap blocks, kept at the cost of one store for each malloc and free.
//
// The tables are direct-mapped caches with no locks. A collision forgets a block, which is then unknown and gives no
// finding; a block is never reported with a wrong size.
//
// What a program pays is the cache that the tables take from it, so a small block's entry has only 32 bits:
//
//   address   | window | zone (17) | granule (21) | half (1) | 0000 |
//   entry              | zone (17) | half (1) | size (14) |
//
// The granule picks the entry. The first window to use a zone number owns it for good, so an entry names one address.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "core/model/basics.h"
#include "core/platform/heap_watch.h"

#pragma GCC visibility push(hidden)
namespace cuaudit::platform::heap {

inline constexpr unsigned size_bits = 14;
inline constexpr std::uint64_t small_limit = 1U << size_bits;
inline constexpr std::uint64_t alignment = 16;
inline constexpr std::uint64_t granule = 32;  // glibc's smallest block

extern std::array<std::uint32_t, 1U << 21U> small_blocks;  // too many for clang to construct as atomics
extern std::array<std::atomic<std::uint32_t>, 1U << 17U> zone_owners;
extern std::array<std::atomic<std::uint64_t>, 1U << 16U> large_starts;

// The window and the zone.
constexpr std::uint32_t region_of(std::uint64_t address) { return static_cast<std::uint32_t>(address >> 26U); }
constexpr std::uint32_t zone_of(std::uint64_t address) { return region_of(address) % zone_owners.size(); }
constexpr std::uint32_t tag_of(std::uint64_t address) { return 2 * zone_of(address) + (address / alignment) % 2; }

// Neighbours in the heap are neighbours here. Threads' arenas all start on a zone's boundary, so zones are staggered.
inline std::atomic_ref<std::uint32_t> small_slot(std::uint64_t address) {
  return std::atomic_ref(small_blocks[(address / granule + (address >> 26U) * 0x13C6F0) % small_blocks.size()]);
}

constexpr std::size_t large_index(std::uint64_t address) { return address / small_limit % large_starts.size(); }

inline bool owns_zone(std::uint64_t address) {
  return zone_owners[zone_of(address)].load(std::memory_order_relaxed) == region_of(address);
}

// A large block, or the first of its zone. Returns `block`.
void* note_unusual(void* block, std::uint64_t size);

// Returns `block`.
inline void* note(void* block, std::uint64_t size) {
  const std::uint64_t address = raw(address_of(block));
  if (size >= small_limit || address % alignment != 0 || !owns_zone(address)) [[unlikely]] {
    return note_unusual(block, size);
  }
  small_slot(address).store(tag_of(address) << size_bits | static_cast<std::uint32_t>(size), std::memory_order_relaxed);
  return block;
}

inline void forget(const void* block) {
  if (any_watched.load(std::memory_order_relaxed)) [[unlikely]]
    note_free_of_watched(block);

  const std::uint64_t address = raw(address_of(block));
  std::atomic<std::uint64_t>& large = large_starts[large_index(address)];
  if (large.load(std::memory_order_relaxed) == address) [[unlikely]] {
    // Threads that free null pointers must not all write one entry.
    if (address != 0) large.store(0, std::memory_order_relaxed);
  } else {
    small_slot(address).store(0, std::memory_order_relaxed);
  }
}

// The block whose first byte this is.
std::optional<Range> block_from(Address address);

std::optional<Range> block_at(Address address);

// The block as the allocator now has it, if that is far larger: a plugin with its own binding of realloc grows blocks
// unseen. An allocator's own rounding is not taken for part of a block.
Range confirmed(Range block);

}  // namespace cuaudit::platform::heap
#pragma GCC visibility pop
