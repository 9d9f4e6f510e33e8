// What the host and the patches share while one launch is traced.
#pragma once

#include "core/probe/summary/patterns.h"
#include "core/trace/record.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device code
namespace cuaudit::probe {

// Global memory that a kernel may use: a buffer, or the part of one from a pointer argument up to the next.
struct Region {
  std::uint64_t begin, end;
  std::uint64_t gap_begin, gap_end;  // bytes that nothing can have written
  std::uint32_t poisoned;            // it may still hold poison
  std::uint32_t pointed_to;          // set by the patches: the kernel has loaded an address in it
};

// Where an access lands. Region i is place 2i + 1, and the addresses below it that are in no region are place 2i.
using Place = std::uint32_t;
inline constexpr Place past_shared_memory = 0xFFFFFF;
inline constexpr std::uint32_t region_limit = 65536;

CUAUDIT_BOTH constexpr bool is_region(Place place) { return place % 2 == 1 && place != past_shared_memory; }

// An access that runs on past the end of a buffer is outside it.
CUAUDIT_BOTH Place place_of(const Region* regions, std::uint32_t count, std::uint64_t address, std::uint32_t size) {
  std::uint32_t above = 0;  // the first region that begins above the address
  for (std::uint32_t end = count; above < end;) {
    const std::uint32_t middle = (above + end) / 2;
    if (regions[middle].begin <= address) {
      above = middle + 1;
    } else {
      end = middle;
    }
  }
  if (above == 0) return 0;
  const std::uint64_t end = regions[above - 1].end;
  const bool inside = address < end && (address + size <= end || (above < count && regions[above].begin == end));
  return 2 * above - (inside ? 1 : 0);
}

// What one instruction did in one place. Multiprocessors share a few copies of it, so that they seldom wait for a word.
struct Use {
  std::uint64_t key;  // 0 while it is free
  std::uint64_t low;  // the complement of the lowest address
  std::uint64_t high;
  std::uint64_t count;
  std::uint64_t poisoned;  // how many of the accesses read poison
  std::uint32_t edges[3];  // how many were stores by the grid's last threads in x, y and z
  std::uint32_t published;
  trace::Record first, first_poisoned;
};

inline constexpr std::uint32_t use_limit = 16384;
inline constexpr std::uint32_t use_copies = 4;

CUAUDIT_BOTH constexpr std::uint64_t key_of(std::uint32_t instruction, Place place, std::uint32_t copy) {
  return std::uint64_t{1} << 63U | std::uint64_t{copy} << 56U | std::uint64_t{place} << 32U | instruction;
}
CUAUDIT_BOTH constexpr Place place_in(std::uint64_t key) { return key >> 32U & past_shared_memory; }

// An instruction's first read of poison, and its first access that may fault, go to a ring in pinned memory, since
// nothing on the GPU can be read after a fault.
struct Offence {
  trace::Record access;
  std::uint32_t is_poison;
  std::uint32_t number;  // from 1; written last
};
inline constexpr std::uint32_t offence_limit = 256;

// The blocks whose accesses are recorded: along each axis, the first `run` of every `period`, and the last `run`.
struct BlockSample {
  std::uint32_t period[3], run[3];

  [[nodiscard]] CUAUDIT_BOTH bool has(unsigned axis, std::uint32_t index, std::uint32_t count) const {
    return index % period[axis] < run[axis] || count - index <= run[axis];
  }
};

// In device memory. The patches get its address.
struct TraceControl {
  Region* regions;
  Use* uses;
  trace::Record* records;  // in pinned memory too
  Offence* offences;
  std::uint32_t region_count;
  std::uint32_t record_limit;
  std::uint32_t shared_begin, shared_size;
  std::uint32_t favoured_blocks;  // only these first ones may use the second half of the records
  BlockSample sample;

  // Set by the patches.
  alignas(128) std::uint32_t record_count;  // it may pass the limit
  alignas(128) std::uint32_t progress;      // changes while the kernel reaches new addresses, which no wait does
  alignas(128) std::uint32_t offence_count;
  std::uint32_t uses_lost;      // the table was full
  std::uint32_t copies_unseen;  // the kernel may use bulk copies, whose accesses are not shown
  std::uint64_t poison_stored;  // in bytes
};

// Whether `size` bytes at `address` are poison, given the aligned eight around them. Chance makes a single byte equal
// to the poison, so a word must be, or all of its bytes that nothing can have written.
CUAUDIT_BOTH bool is_poison(const Region& region, std::uint64_t address, std::uint32_t size, std::uint64_t unit) {
  const std::uint64_t start = address - address % unit_size;
  const std::uint64_t differing = unit ^ nan_poison;
  const std::uint64_t gap = byte_mask(start, region.gap_begin, region.gap_end);
  if (size <= 4 && (gap & byte_mask(start, address, address + size)) != 0 && (differing & gap) == 0) return true;
  const std::uint64_t word = address - address % 4;
  const std::uint64_t end = word + (size <= 4 ? 4 : unit_size);
  return end <= region.end && (differing & byte_mask(start, word, end)) == 0;
}

}  // namespace cuaudit::probe
// NOLINTEND(modernize-avoid-c-arrays)
