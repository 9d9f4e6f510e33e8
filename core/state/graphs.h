// An executable graph, and the summary of it that each launch replays.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "core/model/operation.h"
#include "core/state/buffers.h"
#include "core/state/kernels.h"
#include "core/state/streams.h"

namespace cuaudit::state {

struct CopyCount {
  std::uint64_t copies = 0;
  Bytes bytes = 0;
};

// A large graph keeps one node of each kind for each set of buffers, so a launch costs the same however many it has.
struct GraphSummary {
  std::vector<Copy> copies;
  std::vector<Fill> fills;
  std::vector<Launch> launches;
  std::vector<Range> written;  // spans all that the nodes which were left out write, for each buffer
  std::map<KernelId, std::uint64_t> launch_counts;
  std::array<CopyCount, names_of<Direction>.size()> copy_counts{};
  std::uint64_t blocks = 0;  // in all its kernels' grids
};

struct Graph {
  // Probes after each launch for more copies than this would cost as much as the launches that the graph saves.
  static constexpr std::size_t verified_copy_limit = 16;

  GraphBuild build;
  Tick built = 0;
  GraphSummary summary;
  bool summary_is_stale = true;
  std::optional<Position> last_launch;

  void edit(const GraphBuild& change, Tick now);
  void summarise(const Buffers& buffers, Kernels& kernels);

  [[nodiscard]] bool has_verifiable_copies() const {
    return build.complete && build.allocations.empty() && build.copies.size() <= verified_copy_limit;
  }

 private:
  bool nodes_are_stale_ = false;  // an edit was not understood, so they only count
};

}  // namespace cuaudit::state
