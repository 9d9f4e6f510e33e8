#include "report/findings/forest.h"

#include <algorithm>

namespace cuaudit::report {

void break_cycles(Parents& parents) {
  Parents reached_from(parents.size());
  for (std::size_t start = 0; start < parents.size(); start++) {
    std::optional<std::size_t> at = start;
    for (; at && !reached_from[*at]; at = parents[*at]) reached_from[*at] = start;
    if (!at || reached_from[*at] != start) continue;
    std::size_t lowest = *at;
    for (std::size_t member = *parents[*at]; member != *at; member = *parents[member]) {
      lowest = std::min(lowest, member);
    }
    parents[lowest].reset();
  }
}

std::vector<std::size_t> parents_first(const Parents& parents) {
  std::vector<std::vector<std::size_t>> children(parents.size());
  std::vector<std::size_t> generation;
  for (std::size_t i = 0; i < parents.size(); i++) (parents[i] ? children[*parents[i]] : generation).push_back(i);
  std::vector<std::size_t> order;
  while (!generation.empty()) {
    std::vector<std::size_t> next;
    for (const std::size_t i : generation) {
      order.push_back(i);
      next.insert(next.end(), children[i].begin(), children[i].end());
    }
    std::sort(next.begin(), next.end());
    generation = std::move(next);
  }
  return order;
}

}  // namespace cuaudit::report
