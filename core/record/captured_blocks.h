// The heap blocks that captured copies use. A graph keeps their addresses, and nothing keeps the blocks.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "core/model/operation.h"
#include "core/platform/heap_watch.h"
#include "core/state/clock.h"

namespace cuaudit::record {

class CapturedBlocks {
 public:
  void watch(state::StreamId capture, const Endpoint& end, CapturedEnd use);

  // `graph` is 0 if the capture failed.
  void end_capture(state::StreamId capture, Handle graph);

  // The executable graph now has those blocks of `source` that its copies still use, and no others.
  void instantiate(Handle source, const GraphBuild& build);

  std::vector<CapturedEnd> freed_in(Handle executable);

 private:
  struct Block {
    Address address{};
    platform::heap::Watch watch;
    CapturedEnd use;
  };
  using Blocks = std::vector<Block>;

  std::mutex lock_;
  std::map<state::StreamId, Blocks> captures_;
  std::map<Handle, Blocks> graphs_, executables_;
};

}  // namespace cuaudit::record
