#include "core/state/graphs.h"

#include <algorithm>
#include <set>

namespace cuaudit::state {
namespace {

constexpr std::size_t whole_launch_limit = 64;

// False if the graph has no such node.
template <class Node>
bool replace(std::vector<Node>& nodes, const std::vector<Node>& changed) {
  return std::ranges::all_of(changed, [&](const Node& node) {
    const auto found = std::ranges::find(nodes, node.node, &Node::node);
    if (found != nodes.end()) *found = node;
    return found != nodes.end();
  });
}

class Summariser {
 public:
  Summariser(const Buffers& buffers, GraphSummary& summary) : buffers_(buffers), summary_(summary) {}

  template <class Node>
  void add_transfers(const std::vector<Node>& nodes, std::vector<Node>& kept) {
    std::set<std::pair<Address, Address>> seen;
    for (const Node& node : nodes) {
      Address source{};
      if constexpr (requires { node.from; }) source = buffer_at(node.from.address);
      const Address destination = buffer_at(node.to.address);
      if (seen.insert({destination, source}).second || nodes.size() <= Graph::verified_copy_limit) {
        kept.push_back(node);
        continue;
      }
      const Range span = node.to.span(node.shape);
      Range& hull = written_.try_emplace(destination, span).first->second;
      const Address begin = std::min(hull.begin, span.begin);
      hull = {begin, std::max(hull.end(), span.end()) - begin};
    }
    summary_.written.clear();
    for (const auto& [buffer, hull] : written_) summary_.written.push_back(hull);
  }

  void add_launches(const std::vector<Launch>& launches) {
    std::set<std::vector<std::pair<Address, Passing>>> seen;
    for (const Launch& launch : launches) {
      std::vector<std::pair<Address, Passing>> uses;
      for (const Argument& argument : launch.arguments) {
        if (argument.passing != Passing::scalar) uses.emplace_back(buffer_at(argument.address()), argument.passing);
      }
      std::ranges::sort(uses);
      uses.erase(std::unique(uses.begin(), uses.end()), uses.end());
      const bool is_new = seen.insert(std::move(uses)).second || !launch.arguments_known;
      if (is_new || launches.size() <= whole_launch_limit) summary_.launches.push_back(launch);
    }
  }

 private:
  // Its first byte; 0 for memory that was never a buffer.
  [[nodiscard]] Address buffer_at(Address address) const {
    const Buffer* buffer = buffers_.live_at(address);
    if (buffer == nullptr) buffer = buffers_.freed_at(address);
    return buffer != nullptr ? buffer->range().begin : Address{};
  }

  const Buffers& buffers_;
  GraphSummary& summary_;
  std::map<Address, Range> written_;
};

}  // namespace

void Graph::edit(const GraphBuild& change, Tick now) {
  const bool understood = change.complete && replace(build.copies, change.copies) &&
                          replace(build.fills, change.fills) && replace(build.launches, change.launches);
  build.complete &= understood;
  nodes_are_stale_ |= !understood;
  summary_is_stale = true;
  built = now;
}

void Graph::summarise(const Buffers& buffers, Kernels& kernels) {
  summary = {};
  summary_is_stale = false;
  for (const Copy& copy : build.copies) {
    CopyCount& count = summary.copy_counts.at(raw(direction_of(copy)));
    count = {count.copies + 1, plus(count.bytes, copy.shape.bytes())};
  }
  for (const Launch& launch : build.launches) {
    summary.launch_counts[kernels.identify(launch)]++;
    summary.blocks = plus(summary.blocks, launch.grid.volume());
  }
  if (nodes_are_stale_) return;
  Summariser summariser(buffers, summary);
  summariser.add_transfers(build.copies, summary.copies);
  summariser.add_transfers(build.fills, summary.fills);
  summariser.add_launches(build.launches);
}

}  // namespace cuaudit::state
