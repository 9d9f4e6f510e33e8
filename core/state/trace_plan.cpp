#include "core/state/trace_plan.h"

#include <algorithm>

#include "core/state/hazards.h"

namespace cuaudit::state {
namespace {

// A kernel whose grid changes with every launch would otherwise be traced every time.
constexpr unsigned shapes_always_traced = 4;
constexpr std::size_t occasions_always_traced = 6;
constexpr std::uint64_t early_launches = 16;

// What is traced as one buffer.
struct Piece {
  enum class Is : std::uint8_t { buffer, header, region, gap };

  Range range;
  Is is{};
};

std::vector<Piece> pieces_of(const Buffer& buffer) {
  std::vector<Piece> pieces;
  Address next = buffer.range().begin;
  if (buffer.header != 0) pieces.push_back({{buffer.with_header().begin, buffer.header}, Piece::Is::header});
  for (const auto& [begin, region] : buffer.regions.all()) {
    if (!region.is_live()) continue;
    if (next < begin) pieces.push_back({{next, begin - next}, Piece::Is::gap});
    pieces.push_back({region.range, Piece::Is::region});
    next = region.range.end();
  }
  const Range rest{next, buffer.range().end() - next};
  if (rest.size != 0) pieces.push_back({rest, rest == buffer.range() ? Piece::Is::buffer : Piece::Is::gap});
  return pieces;
}

}  // namespace

std::uint64_t occasion_of(const State& state, const Call& call, std::span<const BoundArgument> pointers) {
  static const Stream unused;
  const Stream* stream = state.streams.find(call);
  const auto is_unordered = [&](const Access& each) {
    return each.by != Accessor::allocation && (stream == nullptr || each.epoch.stream != stream->id) &&
           !state.streams.may_precede(each.epoch, stream != nullptr ? *stream : unused);
  };
  const bool work_beside = state.streams.concurrent(Queued::work, call);
  std::uint64_t occasion = 0;
  for (std::size_t i = 0; i < pointers.size(); i++) {
    const Buffer& buffer = *pointers[i].buffer;
    if (buffer.allocation.poisoned && buffer.written.empty()) occasion |= std::uint64_t{2} << i % 63;
    if (work_beside && std::ranges::any_of(buffer.accesses, is_unordered)) occasion |= 1U;
  }
  return occasion;
}

TraceNeed trace_need(const State& state, const Call& call, const Launch& launch) {
  const std::vector<BoundArgument> pointers = buffer_pointers(state.buffers, launch);
  const Footprint* footprint = state.footprints.find(call, launch, pointers.size());
  if (footprint == nullptr || footprint->traced_at == 0) {
    const bool is_due = launch.in_library || state.footprints.traced_shapes(call, launch) < shapes_always_traced;
    return is_due ? TraceNeed::first : TraceNeed::repeat;
  }
  if (launch.in_library) return TraceNeed::none;
  const std::uint64_t occasion = occasion_of(state, call, pointers);
  if (occasion != 0 && footprint->occasions.size() < occasions_always_traced &&
      std::ranges::count(footprint->occasions, occasion) == 0)
    return TraceNeed::first;
  if (footprint->launches < early_launches) {
    // The host waits for a traced launch, so it would not overlap with other streams.
    const bool is_alone = call.stream == legacy_stream && !state.streams.concurrent(Queued::work, call);
    return is_alone || (occasion & 1U) != 0 ? TraceNeed::early : TraceNeed::none;
  }
  return footprint->launches >= 2 * std::max(footprint->traced_at, early_launches) ? TraceNeed::repeat
                                                                                   : TraceNeed::none;
}

std::vector<TracedRegion> regions_for(const State& state, const Launch& launch) {
  std::vector<Address> pointers;
  for (const BoundArgument& each : buffer_pointers(state.buffers, launch)) pointers.push_back(each.argument->address());
  std::ranges::sort(pointers);
  std::vector<BoundArgument> bound;
  const Kernel kernel = bind_arguments(state.buffers, launch, bound, true);
  const bool reaches_any = kernel.may_write_any || kernel.may_have_hidden_pointers;

  std::vector<TracedRegion> regions;
  for (const auto& [address, buffer] : state.buffers.all()) {
    const AllocationKind kind = buffer.kind();
    if (kind == AllocationKind::array || (!regions.empty() && regions.back().range.end() > address)) continue;
    const bool is_found = reaches_any || is_escaped(state, buffer) || kind == AllocationKind::symbol;
    const bool has_bounds = kind <= AllocationKind::pinned || kind == AllocationKind::pooled;
    for (const auto& [whole, is] : pieces_of(buffer)) {
      auto next = std::ranges::lower_bound(pointers, whole.begin);
      const bool given = next != pointers.end() && *next < whole.end();
      TracedRegion region{.range = {whole.begin, 0},
                          .buffer = whole,
                          .padding = whole.end() == buffer.range().end() ? buffer.allocation.padding : 0,
                          .unwritten = sees_all_writes(state, buffer) ? buffer.written.longest_gap(whole) : Range{},
                          .poisoned = buffer.allocation.poisoned && is != Piece::Is::header,
                          .given = given,
                          .reachable = given || (is_found && is != Piece::Is::header),
                          .has_bounds = is == Piece::Is::region || (is == Piece::Is::buffer && has_bounds),
                          .is_unassigned = is == Piece::Is::header || is == Piece::Is::gap};
      while (region.range.end() < whole.end()) {
        const Address begin = region.range.end();
        next = std::upper_bound(next, pointers.end(), begin);
        region.range = {begin, (next != pointers.end() ? std::min(*next, whole.end()) : whole.end()) - begin};
        regions.push_back(region);
      }
    }
  }
  return regions;
}

}  // namespace cuaudit::state
