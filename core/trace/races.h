// Finds the data races in the trace of one launch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/model/kernel_trace.h"
#include "core/trace/code.h"
#include "core/trace/record.h"

namespace cuaudit::trace {

struct Race {
  Record first, second;  // in trace order
  RaceKind kind;
  // In a lost update both threads read and then wrote. `first` and `second` are the writes, and these are the
  // instructions of the reads.
  std::uint32_t first_read = 0, second_read = 0;
  RaceDoubt doubt;  // any doubt makes the race a note, and none makes it a warning
};

// At most 8, one for each unordered pair of instructions. Those with no doubt come first, and lost updates first among
// them. The trace may lack whole blocks, and may be cut at any point.
std::vector<Race> find_races(std::span<const Record> records, const Code& code);

}  // namespace cuaudit::trace
