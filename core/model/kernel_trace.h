// What tracing has shown of one launch.
#pragma once

#include <optional>
#include <vector>

#include "core/model/summary.h"

namespace cuaudit {

enum class AccessKind : std::uint8_t { read, write, atomic };
template <>
inline constexpr auto names_of<AccessKind> = spelled("read", "write", "atomic");

// One thread's access to memory.
struct KernelAccess {
  SiteId code = SiteId::none;  // the instruction
  AccessKind does{};
  bool shared = false;  // then `address` is the offset in the block's shared memory
  Address address{};
  std::uint8_t size = 0;
  std::uint32_t block = 0, thread = 0;  // x varies fastest
};

// The accesses of one kind to one buffer, or to its part from one pointer argument up to the next.
struct Extent {
  AccessKind does{};
  Range range;      // from the first byte to the last
  Bytes bytes = 0;  // a byte counts each time
  bool dense = false;
  Element element{};               // by the values, where they leave no doubt
  std::uint8_t ended_by_grid = 0;  // a bit for each axis along which every thread up to the last one stored
  SiteId code = SiteId::none;      // of the instruction that made most of them
};

// An instruction's accesses outside the memory that the kernel has.
struct StrayAccess {
  KernelAccess first;
  Range range;
  Address buffer{};  // that it was meant for; 0 if none is near
};

// An instruction's reads of bytes that nothing wrote.
struct UnwrittenRead {
  KernelAccess first;
  std::uint64_t count = 0;        // 0 if it is not known
  bool only_stored_back = false;  // into shared memory, from where it was not seen to go further
};

enum class RaceKind : std::uint8_t { lost_update, write_write, read_write };
template <>
inline constexpr auto names_of<RaceKind> = spelled("lost-update", "write-write", "read-write");

// Why two unordered accesses may be harmless.
enum class RaceDoubt : std::uint8_t { none, beside_atomics, same_value, one_warp, unmodelled };
template <>
inline constexpr auto names_of<RaceDoubt> = spelled("none", "beside-atomics", "same-value", "one-warp", "unmodelled");

struct RacingPair {
  RaceKind race{};
  RaceDoubt doubt{};
  KernelAccess write, other;
  SiteId read = SiteId::none;  // in a lost update, the instruction by which the first thread had read
};

// Follows a launch that was traced, once it has ended.
struct KernelTrace {
  Tick of_call = 0;
  bool faulted = false;               // then there is no footprint
  std::optional<KernelAccess> fault;  // the last access that could have caused it
  bool whole = false;                 // the footprint has every access to a buffer
  bool has_other_accesses = false;    // to global memory in no buffer, such as a __device__ variable
  bool may_signal = false;            // it has fences or volatile accesses
  Bytes shared_size = 0;              // of a block
  std::vector<Extent> footprint;
  std::vector<StrayAccess> strays;
  std::vector<UnwrittenRead> unwritten_reads;
  std::vector<RacingPair> races;
  std::vector<ScanRequest> scans;  // which the footprint calls for, and which follow the launch's own
};

}  // namespace cuaudit
