// Everything that one audited process leaves behind. Plain structs here are stored in journals byte for byte.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "core/model/finding.h"
#include "core/model/names.h"
#include "core/model/site.h"

namespace cuaudit {

enum class Memory : std::uint8_t { unknown, unmapped, pageable, heap, stack, global, pinned, device, managed, array };
template <>
inline constexpr auto names_of<Memory> = spelled("unknown", "unmapped", "pageable", "heap", "stack", "global", "pinned",
                                                 "device", "managed", "array");

enum class Direction : std::uint8_t { upload, download, on_device, on_host };
template <>
inline constexpr auto names_of<Direction> = spelled("host-to-device", "device-to-host", "device-to-device",
                                                    "host-to-host");

// What became of a copy. All but the first are reasons for calling it unverified.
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
  busy,          // any probe might have blocked work that is waiting for this copy
  no_resources,  // no scratch memory, or too many copies in flight
};
template <>
inline constexpr auto names_of<Verdict> = spelled("verified", "unfinished", "failed", "mismatch", "raced", "captured",
                                                  "array", "disabled", "unreadable", "busy", "no-resources");

// The copies of one call site in one direction.
struct CopyStats {
  static constexpr std::size_t sample_limit = 64;

  std::uint32_t index = 0;  // position among the process's counters
  SiteId site = SiteId::none;
  Direction direction{};
  std::uint8_t sample_size = 0;                     // 0 without --values
  std::array<std::uint8_t, sample_limit> sample{};  // first bytes of the latest verified copy
  Digest digest{};                                  // of the latest verified copy
  Bytes bytes = 0;
  Bytes verified_bytes = 0;
  std::array<std::uint64_t, 16> copies{};  // indexed by Verdict, with room for more
};

enum class Action : std::uint8_t {
  allocated,
  uploaded,
  downloaded,
  copied_in,
  copied_out,
  filled,
  given_to_kernel,
  changed_by_kernel,  // --deep: offset and bytes span what changed
  kernel_refused,
  used_by_graph,
  freed,
};
template <>
inline constexpr auto names_of<Action> = spelled("allocated", "uploaded", "downloaded", "copied in", "copied out",
                                                 "filled", "given to a kernel", "changed by a kernel",
                                                 "given to a refused kernel", "used by a graph", "freed");

constexpr bool is_copy(Action action) { return action >= Action::uploaded && action <= Action::copied_out; }

// Repeats of one action from one site share a step.
struct Step {
  Action action{};
  Verdict verdict{};  // of a copy; its latest
  SiteId site = SiteId::none;
  std::uint32_t stream = 0;  // 0 for none; the process's streams count from 1 in order of first use
  std::uint64_t count = 0;
  Tick first = 0;
  Tick last = 0;
  Bytes offset = 0;
  Bytes bytes = 0;
};

// Kept for a process's first buffers and for those that findings name.
struct BufferHistory {
  static constexpr std::size_t step_limit = 12;

  BufferId id = BufferId::none;
  Range range;
  Memory memory{};
  std::uint32_t step_count = 0;
  std::uint64_t omitted = 0;  // steps dropped from the middle
  std::array<Step, step_limit> steps{};
};

// Device memory in use. Sample i is the peak during ticks [i * stride, (i + 1) * stride).
struct MemoryCurve {
  static constexpr std::size_t sample_limit = 128;

  Tick stride = 1;
  std::uint64_t sample_count = 0;
  std::array<Bytes, sample_limit> samples{};
};

struct Totals {
  std::uint64_t calls = 0;
  std::uint64_t launches = 0;  // kernels and graphs, refused ones included
  std::uint64_t refused_launches = 0;
  std::uint64_t allocations = 0;
  Bytes peak_device_bytes = 0;
};

// The latest word on a process. Unknown text is empty.
struct ProcessInfo {
  std::string host;
  int pid = 0;
  int rank = -1;  // from MPI, Slurm or torchrun; -1 if none
  std::string program;
  std::string gpu;                // "NVIDIA H100"
  std::string runtime;            // "13.0 (static)"
  std::vector<std::string> gaps;  // sentences on what could not be seen, such as "CUPTI was not found, so ..."
};

// A call that was entered and never returned.
struct OpenCall {
  std::string api;
  SiteId site = SiteId::none;
};

struct ProcessRecord {
  ProcessInfo process;
  bool exited = false;  // through exit, _exit or a return from main; otherwise killed, crashed or still running
  bool cut = false;     // the file ended early or ran out of room: whole records are here, and later ones are lost
  Totals totals;
  MemoryCurve memory;
  std::vector<Finding> findings;  // by id, withdrawn ones included
  std::vector<CopyStats> copies;
  std::map<BufferId, BufferHistory> buffers;
  std::vector<OpenCall> open_calls;
  std::vector<Module> modules;
  std::map<SiteId, Stack> stacks;  // from a journal
  std::map<SiteId, Site> sites;    // filled by the reporter from `stacks`, or read from a log
};

// Where the audit puts its results as they change. Each `put` replaces the earlier value with the same id.
class RecordSink {
 public:
  RecordSink() = default;
  RecordSink(const RecordSink&) = delete;
  RecordSink& operator=(const RecordSink&) = delete;
  virtual ~RecordSink() = default;

  virtual void put(const Finding& finding) = 0;
  virtual void put_count(FindingId finding, std::uint64_t count) = 0;
  virtual void put(const CopyStats& stats) = 0;
  virtual void put(const BufferHistory& history) = 0;
  virtual void put(const MemoryCurve& curve) = 0;
  virtual void put(const Totals& totals) = 0;
};

}  // namespace cuaudit
