// The latest launch from each of the sites that launched last: the suspects when a kernel faults.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/state/streams.h"

namespace cuaudit::state {

struct RecentLaunch {
  SiteId site = SiteId::none;
  Epoch epoch;
  Handle context{};
  bool graph = false;
  Launch launch;
};

class RecentLaunches {
 public:
  // `launch` is null for a graph.
  void add(const Call& call, Epoch epoch, const Launch* launch);
  void forget(StreamId stream);

  // In no order.
  [[nodiscard]] std::span<const RecentLaunch> all() const { return launches_; }

 private:
  static constexpr std::size_t limit = 32;

  std::vector<RecentLaunch> launches_;
  // Their sites and ticks again, side by side, so that a search reads a few cache lines and not one a launch.
  std::array<SiteId, limit> sites_{};
  std::array<Tick, limit> ticks_{};
};

}  // namespace cuaudit::state
