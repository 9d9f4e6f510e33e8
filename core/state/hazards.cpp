#include "core/state/hazards.h"

#include <algorithm>

#include "core/state/work.h"

namespace cuaudit::state {
namespace {

bool is_freed(const State& state, const Endpoint& end) {
  return !is_pageable(end.pointer.memory) && state.buffers.freed_at(end.address) != nullptr;
}

bool is_foreign(const State& state, const Call& call, const Endpoint& end) {
  const Buffer* buffer = state.contexts.size() > 1 ? state.buffers.live_at(end.address) : nullptr;
  return buffer != nullptr && buffer->context != call.context;
}

bool has_pending_write(const Streams& streams, const Buffer& buffer, Range range) {
  return !streams.is_done(buffer.accesses.dropped_write()) ||
         std::any_of(buffer.accesses.begin(), buffer.accesses.end(), [&](const Access& access) {
           return access.writes && access.range.overlaps(range) && !streams.is_done(access.epoch);
         });
}

bool is_stable(const State& state, const Call& call, const Buffer* buffer, Range range) {
  const Streams& streams = state.streams;
  if (streams.pending(Queued::host_blocking)) return false;
  if (buffer == nullptr) return !streams.pending(Queued::work);
  // The processor reads write-combined memory far more slowly than the GPU does.
  if (buffer->allocation.write_combined || has_pending_write(streams, *buffer, range)) return false;
  // With nothing ahead of it the copy may start at once, so a correct program has no kernel that writes its source.
  if (!streams.ahead(Queued::anything, call)) return true;
  return !streams.pending(Queued::unbounded_write) && !(is_escaped(state, *buffer) && streams.pending(Queued::kernel));
}

bool is_contested(const State& state, const Call& call, const Copy& copy) {
  const Stream unused;
  const Stream* stream = state.streams.find(call);
  const bool alone = !state.streams.concurrent(Queued::work, call);
  return bind_transfer(state.buffers, copy).any_end([&](const BoundEndpoint& end) {
    if (alone) return end.buffer != nullptr && end.buffer->shared_outside();
    return race_at(call, stream != nullptr ? *stream : unused, state.streams, end) != facts::Race::none;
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

bool may_be_gated(const State& state) {
  return state.streams.pending(Queued::value_wait) || state.streams.pending(Queued::host_blocking);
}

StreamHazards stream_hazards(const State& state, const Call& call) {
  const Streams& streams = state.streams;
  const Stream* stream = streams.find(call);
  return {.stream = stream != nullptr ? stream->id : StreamId::none,
          .capturing = stream != nullptr && stream->capture != StreamId::none,
          .kernels_pending = kernels_pending(state),
          .blocks_beside = streams.blocks_beside(call),
          .work_beside = streams.concurrent_on_device(Queued::work, call),
          .may_be_gated = may_be_gated(state),
          .may_wait_for_host = streams.pending(Queued::value_wait),
          .stream_busy = streams.ahead(Queued::anything, call),
          .kernel_ahead = streams.ahead(Queued::kernel, call),
          .other_context_busy = state.contexts.size() > 1 && streams.has_kernel_of_other_context(call),
          .launches_block = state.conditions.launch_blocking};
}

CopyHazards copy_hazards(const State& state, const Call& call, const Copy& copy) {
  const bool pinned = copy.from.pointer.memory == Memory::pinned;
  const Buffer* source = pinned ? state.buffers.live_at(copy.from.address) : nullptr;
  return {.touches_freed = is_freed(state, copy.to) || is_freed(state, copy.from),
          .between_contexts = copy.from.pointer.memory == Memory::device && copy.to.pointer.memory == Memory::device &&
                              (is_foreign(state, call, copy.from) || is_foreign(state, call, copy.to)),
          .source_stable = is_pageable(copy.from.pointer.memory)
                               ? !state.streams.pending(Queued::host_function)
                               : !pinned || is_stable(state, call, source, copy.from.span(copy.shape)),
          .contested = is_contested(state, call, copy),
          .before = known_contents(state, copy)};
}

bool is_escaped(const State& state, const Buffer& buffer) { return buffer.escaped || state.all_escaped > buffer.born; }

bool sees_all_writes(const State& state, const Buffer& buffer) {
  const bool own = buffer.kind() == AllocationKind::device || buffer.kind() == AllocationKind::pooled;
  return own && state.conditions.sees_driver && !buffer.exported && !is_escaped(state, buffer) &&
         std::max(state.last_unbounded_write, state.last_hidden_pointer) < buffer.born;
}

bool may_follow_pointers(const State& state, std::span<const BoundArgument> pointers) {
  return state.symbol_holds_pointers || std::ranges::any_of(pointers, [](const BoundArgument& each) {
           return each.buffer != nullptr && each.buffer->holds_pointers;
         });
}

}  // namespace cuaudit::state
