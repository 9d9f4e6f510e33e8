// Chains of cause and consequence, as a forest over indices.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace cuaudit::report {

using Parents = std::vector<std::optional<std::size_t>>;

// Makes the lowest index of each cycle a root.
void break_cycles(Parents& parents);

// Every index, each after its parent and, among those of one depth, in ascending order. There must be no cycle.
std::vector<std::size_t> parents_first(const Parents& parents);

template <class Node>
Parents causes_of(const std::vector<Node>& nodes) {
  Parents parents;
  parents.reserve(nodes.size());
  for (const Node& node : nodes) parents.push_back(node.cause ? std::optional(node.cause->index) : std::nullopt);
  return parents;
}

}  // namespace cuaudit::report
