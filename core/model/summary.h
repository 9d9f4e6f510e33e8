// What the GPU is asked to read of a call's buffers, and what it found there.
#pragma once

#include <optional>
#include <vector>

#include "core/model/basics.h"
#include "core/model/element.h"
#include "core/model/names.h"
#include "core/model/statistics.h"

namespace cuaudit {

template <>
inline constexpr auto names_of<Element> = spelled("unknown", "int32", "int64", "float16", "bfloat16", "float32",
                                                  "float64");

// The last bytes of a buffer's padding are the redzone in front of the buffer that follows it.
inline constexpr Bytes front_redzone_size = 512;

// One buffer of a call. Any of its ranges may be empty.
struct ScanRequest {
  Address buffer{};
  Range contents;
  Range rear, front;  // outside the buffer, where the call has nothing to write
  Element element{};
  bool read_before = false;                      // ahead of the call
  bool read_after = false;                       // behind it, since it may write the buffer
  bool current = false;                          // the buffer's last summary still holds
  bool slice = false;                            // the part of a buffer that a footprint gives. These come last.
  bool only_read = false, only_written = false;  // by the launch, according to its footprint
  // Only for `diff`.
  bool in_slices = false;   // a pool, of which slices have all that the launch writes
  bool whole_pool = false;  // the one slice of a pool for a launch with no footprint

  // It only marks where a pointer of a launch with no footprint leads.
  [[nodiscard]] bool is_blind() const { return slice && !read_before && !read_after; }
};

// Offsets count from the start of what was read.
struct Occurrences {
  std::uint64_t count = 0;
  Bytes first = 0;
};

struct Summary {
  std::vector<std::uint32_t> parts;                             // a hash of each of up to 32 equal parts
  std::uint32_t unset_parts = 0, set_parts = 0, nan_parts = 0;  // a bit for each
  Bytes part_size = 0;

  Occurrences unset;  // the bytes that still hold the poison of new memory
  std::uint64_t unset_runs = 0;
  Bytes set_begin = 0, set_end = 0;  // span all other bytes

  Occurrences nans;               // without the stored ones
  std::uint64_t stored_nans = 0;  // the constant NAN, which no arithmetic on a GPU gives
  Occurrences infinities;         // positive ones; minus infinity is commonly a mask
  Occurrences from_poison;        // doubles that have the payload of the poison
  Occurrences from_redzone;       // values of a redzone

  // Only for a call log. They leave out the poison.
  Statistics statistics;
  double norm = 0;              // the root of the sum of squares
  double projection = 0;        // the sum with a pseudo-random sign for each element
  std::uint64_t addresses = 0;  // words that may point into the GPU's memory

  // Whether nothing has written it yet.
  [[nodiscard]] bool is_fresh() const { return unset.count != 0 && set_end == 0; }
};

struct Zone {
  Digest digest{};
  Bytes begin = 0, end = 0;  // span the bytes that differ from a redzone's
  std::uint64_t value = 0;   // the aligned eight bytes around `begin`
};

struct ScanResult {
  std::uint16_t scan = 0;  // an index into the call's
  bool after = false;
  std::optional<Summary> contents;
  Zone rear, front;
};

// Follows each call that has scans. Those that could not be taken have no result.
struct ScanResults {
  Tick of_call = 0;
  std::vector<ScanResult> scan_results;
};

}  // namespace cuaudit
