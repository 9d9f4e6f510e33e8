// What happened to one buffer. These structs are stored in journals byte for byte.
#pragma once

#include <array>

#include "core/model/copy_stats.h"
#include "core/model/memory.h"

namespace cuaudit {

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

// A graph may hold kernels.
constexpr bool is_by_kernel(Action action) {
  return action == Action::given_to_kernel || action == Action::changed_by_kernel || action == Action::used_by_graph;
}

// Repeats of one action from one site, with one kernel, share a step.
struct Step {
  Action action{};
  Verdict verdict{};  // of a copy; `verified` only if no repeat had another verdict
  SiteId site = SiteId::none;
  std::uint32_t stream = 0;  // 0 for none; the process's streams count from 1 in order of first use
  KernelId kernel = KernelId::none;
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

}  // namespace cuaudit
