#include "core/state/hazards.h"

#include <algorithm>

#include "core/state/work.h"

namespace cuaudit::state {
namespace {

bool is_freed(const State& state, const Endpoint& end) {
  return !is_pageable(end.pointer.memory) && state.buffers.freed_at(end.address) != nullptr;
}

bool is_escaped(const State& state, const Buffer& buffer) { return buffer.escaped || state.all_escaped > buffer.born; }

bool is_stable(const State& state, const Buffer* buffer, Range range) {
  const Streams& streams = state.streams;
  if (streams.pending(Queued::host_blocking) || streams.pending(Queued::unbounded_write)) return false;
  if (buffer == nullptr) return !streams.pending(Queued::work);
  // The processor reads write-combined memory far more slowly than the GPU does.
  if (buffer->allocation.write_combined || !streams.is_done(buffer->accesses.dropped_write())) return false;
  if (is_escaped(state, *buffer) && streams.pending(Queued::kernel)) return false;
  return std::none_of(buffer->accesses.begin(), buffer->accesses.end(), [&](const Access& access) {
    return access.writes && access.range.overlaps(range) && !streams.is_done(access.epoch);
  });
}

std::optional<Digest> known_contents(const State& state, const Copy& copy) {
  const Buffer* buffer = state.buffers.live_at(copy.to.address);
  if (buffer == nullptr || !buffer->contents || buffer->kind() != AllocationKind::device || buffer->exported)
    return std::nullopt;
  const KnownContents& known = *buffer->contents;
  const bool valid = state.conditions.sees_driver && state.last_kernel < known.since && copy.shape.flat() &&
                     known.range == copy.to.span(copy.shape);
  return valid ? std::optional(known.digest) : std::nullopt;
}

}  // namespace

bool kernels_pending(const State& state) {
  return state.streams.pending(Queued::kernel) || state.streams.pending(Queued::host_blocking);
}

StreamHazards stream_hazards(const State& state, const Call& call) {
  const Streams& streams = state.streams;
  const Stream* stream = streams.find(call);
  return {.stream = stream != nullptr ? stream->id : StreamId::none,
          .capturing = stream != nullptr && stream->capture != StreamId::none,
          .kernels_pending = kernels_pending(state),
          .kernels_beside = streams.concurrent(Queued::kernel, call),
          .host_functions_beside = streams.concurrent(Queued::host_function, call),
          .may_wait_for_host = streams.pending(Queued::value_wait),
          .stream_busy = streams.ahead(Queued::anything, call)};
}

CopyHazards copy_hazards(const State& state, const Call& call, const Copy& copy) {
  const bool pinned = copy.from.pointer.memory == Memory::pinned;
  const Buffer* source = pinned ? state.buffers.live_at(copy.from.address) : nullptr;
  const bool stays_mapped =
      source != nullptr && source->kind() == AllocationKind::pinned && state.conditions.sees_driver;
  return {.touches_freed = is_freed(state, copy.to) || is_freed(state, copy.from),
          .source_stable = is_pageable(copy.from.pointer.memory)
                               ? !state.streams.pending(Queued::host_function)
                               : !pinned || is_stable(state, source, copy.from.span(copy.shape)),
          .source_stays_mapped = stays_mapped,
          .verified_uploads = stays_mapped ? state.copies.verified_uploads(call.site) : 0,
          .before = known_contents(state, copy)};
}

std::vector<Range> reach_of(const State& state, const Launch& launch) {
  std::vector<BoundArgument> storage;
  const Kernel kernel = bind_arguments(state.buffers, launch, storage, true);
  std::vector<Range> reach;
  for (const auto& [address, buffer] : state.buffers.all()) {
    const bool given = std::any_of(storage.begin(), storage.end(), [at = &buffer](const BoundArgument& pointer) {
      return pointer.buffer == at && pointer.may_write();
    });
    const bool on_device = buffer.memory() == Memory::device || buffer.memory() == Memory::managed;
    const bool findable = kernel.may_write_any || is_escaped(state, buffer) || buffer.kind() == AllocationKind::symbol;
    if (on_device && (given || (findable && buffer.kind() != AllocationKind::imported)))
      reach.push_back(buffer.range());
  }
  return reach;
}

}  // namespace cuaudit::state
