// Who holds a GPU's memory when an allocation fails.
#pragma once

#include "core/rules/engine/check.h"

namespace cuaudit::rules {

constexpr bool takes_device_memory(AllocationKind kind) {
  return kind == AllocationKind::device || kind == AllocationKind::pooled;
}

// Of a failed allocation. It lists no holders unless the GPU ran out of memory and they may be why.
facts::AllocationFailed describe_failure(const State& state, const Call& call, const Allocate& allocation);

// The call path that holds over half of the memory, in many buffers. Null if there is none.
const facts::Holder* main_holder(const facts::AllocationFailed& failure);

// Fewer buffers from one call path say nothing of a leak.
inline constexpr std::uint64_t fewest_leaked = 8;

inline Evidence::Identity identity_of(const facts::Holder& holder) { return {Link::out_of_memory, raw(holder.site)}; }

}  // namespace cuaudit::rules
