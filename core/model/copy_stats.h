// The direction and the verdict of a copy, and their counts for one call site.
#pragma once

#include <array>

#include "core/model/names.h"
#include "core/model/statistics.h"
#include "core/model/summary.h"

namespace cuaudit {

enum class Direction : std::uint8_t { upload, download, on_device, on_host };
template <>
inline constexpr auto names_of<Direction> = spelled("host-to-device", "device-to-host", "device-to-device",
                                                    "host-to-host");

// The result of verifying a copy. All but the first are reasons for calling it unverified.
enum class Verdict : std::uint8_t {
  verified,
  unfinished,    // the process or its context ended before the digests were in
  failed,        // the call returned an error
  mismatch,      // the two ends differ
  raced,         // the ends differ, but other work may have written one of them
  captured,      // inside a graph, whose other nodes may change either end
  array,         // a CUDA array that could not be read back
  disabled,      // --no-verify, or a forked child
  unreadable,    // an end is not wholly inside memory that a probe may read
  busy,          // its stream stood still, or no multiprocessor came free in time
  no_resources,  // no scratch memory
};
template <>
inline constexpr auto names_of<Verdict> = spelled("verified", "unfinished", "failed", "mismatch", "raced", "captured",
                                                  "array", "disabled", "unreadable", "busy", "no-resources");

// The copies of one call site in one direction. Stored in journals byte for byte.
struct CopyStats {
  static constexpr std::size_t sample_limit = 64;

  std::uint32_t index = 0;  // position among those of the process
  SiteId site = SiteId::none;
  Direction direction{};
  std::uint8_t sample_size = 0;                     // 0 without --values
  std::array<std::uint8_t, sample_limit> sample{};  // first bytes of the latest verified copy
  Digest digest{};                                  // of the latest verified copy
  Bytes bytes = 0;
  Bytes verified_bytes = 0;
  std::array<std::uint64_t, 16> copies{};  // indexed by Verdict, with room for more
};

// What they hold, where a kernel's signature gives the type. Stored likewise.
struct CopyValues {
  std::uint32_t index = 0;  // of the CopyStats
  Element element{};
  Bytes bytes = 0;  // of the latest copy that has statistics
  Statistics statistics;
};

}  // namespace cuaudit
