// Finds reads of shared memory that nothing in the block has written.
#pragma once

#include <span>
#include <vector>

#include "core/trace/record.h"

namespace cuaudit::trace {

// The first such read or atomic of each instruction, at most 8, in trace order. A read that races with a write is left
// to `find_races`.
std::vector<Record> find_unwritten_shared_reads(std::span<const Record> records);

}  // namespace cuaudit::trace
