// Where heap blocks were allocated, for the few that a copy goes on to overrun.
//
// A block keeps its allocator's caller, which costs one store. The first blocks of each size also get a short stack,
// since that caller is often operator new or a wrapper. A collision forgets an origin; none is ever wrong.
#pragma once

#include <vector>

#include "core/model/basics.h"

#pragma GCC visibility push(hidden)
namespace cuaudit::platform::heap {

inline constexpr Bytes smallest_with_origin = 128;

void start_noting_origins();

// For every block of at least that size. Returns `block`.
void* note_origin(void* block, Bytes size, Address caller) noexcept;

// Return addresses, innermost first; none if they are not known.
std::vector<Address> origin_of(Range block);

}  // namespace cuaudit::platform::heap
#pragma GCC visibility pop
