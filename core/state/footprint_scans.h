// How a footprint narrows the scans of a launch, and gives those of a pool their extents.
#pragma once

#include "core/state/state.h"

namespace cuaudit::state {

// Of one launch.
inline constexpr std::size_t slice_limit = 16;

// `uncounted` is 1 until the footprint has counted this launch, and then 0.

// Whether its scans may leave out what the footprint does not write. The first launches and an occasional later one
// are read whole, in case they stray from it.
bool follows_footprint(const State& state, const Launch& launch, const Footprint& footprint, unsigned uncounted);

// The same for a library's kernel that is not traced, whose buffers of unknown type may be left unread.
bool is_routine_library_launch(const State& state, const Launch& launch, const Footprint& footprint);

// Whether it writes so little of its buffers that a summary would cost many times what the launch does.
bool is_small_launch(const State& state, const Launch& launch, std::span<const BoundArgument> pointers,
                     const Footprint& footprint, unsigned uncounted);

// What each pointer reaches.
std::vector<ScanRequest> slices_of(const State& state, const Launch& launch, std::span<const BoundArgument> pointers,
                                   std::span<const PointerUse> uses);

// In their place, for a launch of which no trace shows any, as that of a library.
std::vector<ScanRequest> blind_slices_of(std::span<const BoundArgument> pointers);

// The slices to be read behind a launch that has just been traced, where its own scans lacked their extent or type.
std::vector<ScanRequest> scans_from_trace(const State& state, const Call& call, const KernelTrace& trace);

}  // namespace cuaudit::state
