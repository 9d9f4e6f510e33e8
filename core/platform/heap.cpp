#include "core/platform/heap.h"

#include <dlfcn.h>
#include <algorithm>
#include <bit>

namespace cuaudit::platform::heap {

constinit std::array<std::uint32_t, 1U << 21U> small_blocks{};
constinit std::array<std::atomic<std::uint32_t>, 1U << 17U> zone_owners{};
constinit std::array<std::atomic<std::uint64_t>, 1U << 16U> large_starts{};

namespace {

// To find a large block from inside. A level holds the starts of blocks of 1 to 64 strides, so no two live ones start
// in the same stride, and a search looks back over at most 64 entries.
constexpr unsigned level_count = 5;
constexpr unsigned reach = 64;
constexpr unsigned stride_bits(unsigned level) { return size_bits + 6 * level; }
constexpr unsigned level_of(std::uint64_t size) {
  return (static_cast<unsigned>(std::bit_width(size)) - size_bits - 1) / 6;
}

constinit std::array<std::array<std::atomic<std::uint64_t>, 8192>, level_count> levels{};

// A size is stored mixed with its address, so that an entry torn by two threads gives an absurd size.
constinit std::array<std::atomic<std::uint64_t>, large_starts.size()> mixed_sizes{};
constexpr std::uint64_t mixer = 0x9E3779B97F4A7C15U;

std::atomic<std::uint64_t>& level_slot(unsigned level, std::uint64_t stride) {
  return levels[level][stride % levels[level].size()];
}

std::optional<Range> large_block_from(std::uint64_t start) {
  if (start == 0 || large_starts[large_index(start)].load(std::memory_order_acquire) != start) return std::nullopt;
  const std::uint64_t size = mixed_sizes[large_index(start)].load(std::memory_order_relaxed) ^ (start * mixer);
  return level_of(size) < level_count ? std::optional(Range{Address{start}, size}) : std::nullopt;
}

std::optional<Range> large_block_at(Address address, unsigned level) {
  const std::uint64_t stride = raw(address) >> stride_bits(level);
  for (std::uint64_t back = 0; back <= std::min<std::uint64_t>(reach, stride); back++) {
    const std::uint64_t start = level_slot(level, stride - back).load(std::memory_order_relaxed);
    if (start >> stride_bits(level) != stride - back) continue;
    if (const auto block = large_block_from(start); block && block->contains(address)) return block;
  }
  return std::nullopt;
}

// The one that starts in the granule of `address`.
std::optional<Range> small_block_near(std::uint64_t address) {
  const std::uint32_t entry = small_slot(address).load(std::memory_order_relaxed);
  const std::uint32_t tag = entry >> size_bits;
  if (entry % small_limit == 0 || tag / 2 != zone_of(address) || !owns_zone(address)) return std::nullopt;
  return Range{Address{address / granule * granule + tag % 2 * alignment}, entry % small_limit};
}

// A failed allocation is noted at address 0.
constexpr bool may_be_heap(Address address) { return raw(address) >= 2 * small_limit; }

}  // namespace

void* note_unusual(void* block, std::uint64_t size) {
  const std::uint64_t address = raw(address_of(block));
  if (size < small_limit) {
    // Zero is also the region of the lowest addresses, so they own their zone from the start.
    std::uint32_t nobody = 0;
    if (zone_of(address) != 0)
      zone_owners[zone_of(address)].compare_exchange_strong(nobody, region_of(address), std::memory_order_relaxed);
    return address % alignment == 0 && owns_zone(address) ? note(block, size) : block;
  }
  const unsigned level = level_of(size);
  if (address == 0 || level >= level_count) return block;
  mixed_sizes[large_index(address)].store(size ^ (address * mixer), std::memory_order_relaxed);
  large_starts[large_index(address)].store(address, std::memory_order_release);
  level_slot(level, address >> stride_bits(level)).store(address, std::memory_order_relaxed);
  return block;
}

std::optional<Range> block_from(Address address) {
  if (!may_be_heap(address)) return std::nullopt;
  if (const auto block = large_block_from(raw(address))) return block;
  const auto block = small_block_near(raw(address));
  return block && block->begin == address ? block : std::nullopt;
}

std::optional<Range> block_at(Address address) {
  if (!may_be_heap(address)) return std::nullopt;
  if (const auto block = block_from(address)) return block;
  const bool among_small = owns_zone(raw(address)) || owns_zone(raw(address) - small_limit);
  for (std::uint64_t back = 0; among_small && back <= small_limit; back += granule) {
    const auto block = small_block_near(raw(address) - back);
    if (!block || block->begin > address) continue;
    if (block->contains(address)) return block;
    break;  // no small block that starts earlier can reach past this one
  }
  for (unsigned level = 0; level < level_count; level++) {
    if (const auto block = large_block_at(address, level)) return block;
  }
  return std::nullopt;
}

Range confirmed(Range block) {
  static const auto usable_size = reinterpret_cast<std::size_t (*)(void*)>(dlsym(RTLD_NEXT, "malloc_usable_size"));
  constexpr Bytes page = 4096;
  const Bytes usable = usable_size != nullptr ? usable_size(as_pointer(block.begin)) : 0;
  return usable > block.size + block.size / 4 + page ? Range{block.begin, usable} : block;
}

}  // namespace cuaudit::platform::heap
