// Finds reads of shared memory that nothing in the block has written.
#pragma once

#include <span>
#include <vector>

#include "core/trace/record.h"

namespace cuaudit::trace {

struct UnwrittenSharedReads {
  std::vector<Record> reads;  // the first such read or atomic of each instruction, at most 8, in trace order
  bool may_be_used = false;   // see SharedSpread
};

// A read that races with a write is left to `find_races`.
UnwrittenSharedReads find_unwritten_shared_reads(std::span<const Record> records);

}  // namespace cuaudit::trace
