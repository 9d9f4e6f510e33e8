#include "core/record/captured_blocks.h"

#include <algorithm>

namespace cuaudit::record {
namespace {

constexpr std::size_t block_limit = 64;  // of one graph
constexpr std::size_t graph_limit = 256;

}  // namespace

void CapturedBlocks::watch(state::StreamId capture, const Endpoint& end, CapturedEnd use) {
  const std::lock_guard guard(lock_);
  Blocks& blocks = captures_[capture];
  if (blocks.size() < block_limit) blocks.push_back({end.address, platform::heap::Watch(end.pointer.block.begin), use});
}

void CapturedBlocks::end_capture(state::StreamId capture, Handle graph) {
  const std::lock_guard guard(lock_);
  auto blocks = captures_.extract(capture);
  graphs_.erase(graph);
  if (graphs_.size() == graph_limit) graphs_.clear();
  if (blocks && graph != Handle{}) graphs_[graph] = std::move(blocks.mapped());
}

void CapturedBlocks::instantiate(Handle source, const GraphBuild& build) {
  const std::lock_guard guard(lock_);
  executables_.erase(build.graph);
  auto blocks = graphs_.extract(source);
  if (!blocks) return;
  std::erase_if(blocks.mapped(), [&](const Block& block) {
    return std::ranges::none_of(build.copies, [&](const Copy& copy) {
      return (block.use.destination ? copy.to : copy.from).address == block.address;
    });
  });
  executables_[build.graph] = std::move(blocks.mapped());
}

std::vector<CapturedEnd> CapturedBlocks::freed_in(Handle executable) {
  const std::lock_guard guard(lock_);
  std::vector<CapturedEnd> freed;
  const auto found = executables_.find(executable);
  if (found == executables_.end()) return freed;
  for (const Block& block : found->second) {
    if (block.watch.was_freed()) freed.push_back(block.use);
  }
  return freed;
}

}  // namespace cuaudit::record
