#include "probe/heap.h"

#include <algorithm>
#include <bit>

namespace cuaudit::probe::heap {

constinit std::array<std::atomic<std::uint64_t>, 1U << 18U> starts{};

namespace {

// A level holds blocks of 1 to 64 granules, so no two live ones start in the same granule, and a search from inside
// a block looks back over at most 64 entries.
constexpr unsigned level_count = 5;
constexpr unsigned reach = 64;
constexpr unsigned granule_bits(unsigned level) { return 10 + 6 * level; }

// The size is stored mixed with the address, so that an entry torn by two threads gives a size outside its level.
struct Large {
  std::atomic<std::uint64_t> address;
  std::atomic<std::uint64_t> mixed_size;
};
constexpr std::uint64_t mixer = 0x9E3779B97F4A7C15U;

constinit std::array<std::array<Large, 8192>, level_count> levels{};

constexpr unsigned level_of(std::uint64_t size) { return (static_cast<unsigned>(std::bit_width(size)) - 11) / 6; }
constexpr std::uint64_t mark(std::uint64_t address, unsigned level) {
  return address << size_bits | small_limit | level;
}

Large& large_slot(unsigned level, std::uint64_t granule) { return levels[level][granule % levels[level].size()]; }

std::optional<Range> large_block_at(Address address, unsigned level) {
  const std::uint64_t granule = raw(address) >> granule_bits(level);
  for (std::uint64_t back = 0; back <= std::min<std::uint64_t>(reach, granule); back++) {
    const Large& slot = large_slot(level, granule - back);
    const std::uint64_t start = slot.address.load(std::memory_order_relaxed);
    const Range block{Address{start}, slot.mixed_size.load(std::memory_order_relaxed) ^ (start * mixer)};
    if (block.contains(address) && level_of(block.size) == level &&
        start_slot(start).load(std::memory_order_relaxed) == mark(start, level)) {
      return block;
    }
  }
  return std::nullopt;
}

}  // namespace

void note_large(std::uint64_t address, std::uint64_t size) {
  const unsigned level = level_of(size);
  if (address == 0 || level >= level_count) return;
  Large& slot = large_slot(level, address >> granule_bits(level));
  slot.address.store(address, std::memory_order_relaxed);
  slot.mixed_size.store(size ^ (address * mixer), std::memory_order_relaxed);
  start_slot(address).store(mark(address, level), std::memory_order_relaxed);
}

std::optional<Range> block_at(Address address) {
  if (raw(address) < 2 * small_limit) return std::nullopt;
  // Most copies start where a block does, and then its mark names the level.
  const std::uint64_t own = start_slot(raw(address)).load(std::memory_order_relaxed);
  if (const auto level = static_cast<unsigned>(own % small_limit);
      level < level_count && own == mark(raw(address), level)) {
    return large_block_at(address, level);
  }
  for (std::uint64_t back = 0; back <= small_limit; back += 16) {
    const std::uint64_t entry = start_slot(raw(address) - back).load(std::memory_order_relaxed);
    const Range block{Address{entry >> size_bits}, entry % (1U << size_bits)};
    if (block.size < small_limit && block.contains(address)) return block;
  }
  for (unsigned level = 0; level < level_count; level++) {
    if (const auto block = large_block_at(address, level)) return block;
  }
  return std::nullopt;
}

}  // namespace cuaudit::probe::heap
