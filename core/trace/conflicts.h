// Finds examples of conflicting accesses that no block or warp barrier orders.
#pragma once

#include <functional>

#include "core/trace/code.h"
#include "core/trace/order.h"

namespace cuaudit::trace {

// What the two threads of a conflict are apart by.
enum class Distance : std::uint8_t { lanes, warps, blocks };

struct Access {
  Index index = no_record;
  Index read = no_record;      // of a write: its thread's read of those bytes, if that came since its last write
  bool unconditional = false;  // the write always follows that read
  bool polls = false;          // a read that repeats its thread's last access
};

struct Conflict {
  Access first, second;  // in trace order
  Distance distance;
  bool one_value;        // the writes to these bytes that are as far from being ordered all store one value
  bool several_writers;  // and more than one thread stores it
};

// Gives a few examples for each address and pair of instructions, since all of them would be quadratic in number.
void for_each_conflict(const Order& order, const Code& code, const std::function<void(const Conflict&)>& visit);

}  // namespace cuaudit::trace
