#include "core/state/tracker.h"

#include <algorithm>

namespace cuaudit::state {
namespace {

// Work that races with a copy does not restore this many bytes exactly, so an unchanged destination is no accident.
constexpr Bytes min_size_for_certain_noop = 1024;

// Running kernels are signalled through a few bytes, which they change while those are being copied.
constexpr Bytes max_flag_size = 256;

bool uses_device_memory(AllocationKind kind) {
  return kind == AllocationKind::device || kind == AllocationKind::managed || kind == AllocationKind::pooled ||
         kind == AllocationKind::mapped;
}

bool in_graph(const Call& call) { return std::holds_alternative<GraphLaunch>(call.operation); }

bool may_write(const Access& access, Range range) {
  return access.writes && (access.by == Access::By::kernel || access.range.overlaps(range));
}

Action action_of(const Transfer& transfer, const BoundEndpoint& end) {
  if (transfer.fill != nullptr) return Action::filled;
  if (transfer.is(Direction::upload)) return Action::uploaded;
  if (transfer.is(Direction::download)) return Action::downloaded;
  return end.destination ? Action::copied_in : Action::copied_out;
}

Verdict verdict_of(const PendingCopy& copy, const Completion& completion, const Streams& streams) {
  if (completion.gap) return *completion.gap;
  if (!completion.source || !completion.after) return Verdict::unfinished;
  if (completion.source == completion.after) return Verdict::verified;
  if (copy.in_graph) return Verdict::captured;
  if (completion.source_changed()) return Verdict::raced;
  if (completion.before == completion.after && copy.bytes >= min_size_for_certain_noop) return Verdict::mismatch;
  const bool raced = copy.raced || (copy.bytes < max_flag_size && copy.may_have_raced(streams));
  return raced ? Verdict::raced : Verdict::mismatch;
}

}  // namespace

void Tracker::tell(const Call& call, const Stream* stream, const Buffer& buffer, Action action, Range range) {
  histories_.add(edit(buffer), {.action = action,
                                .verdict = call.succeeded() ? Verdict::unfinished : Verdict::failed,
                                .site = call.site,
                                .stream = stream != nullptr ? raw(stream->id) : 0,
                                .count = 1,
                                .first = state_.now,
                                .last = state_.now,
                                .offset = range.begin - buffer.range().begin,
                                .bytes = range.size});
}

const Buffer& Tracker::allocate(const Call& call, const Allocate& allocation) {
  const Buffer& buffer = state_.buffers.add(allocation, call, state_.now);
  if (uses_device_memory(buffer.kind())) counters_.allocated(buffer.range().size, state_.now);
  if (buffer.kind() != AllocationKind::symbol) tell(call, nullptr, buffer, Action::allocated, buffer.range());
  return buffer;
}

void Tracker::retire(const Call& call, Buffer& buffer) {
  if (uses_device_memory(buffer.kind())) counters_.freed(buffer.range().size, state_.now);
  tell(call, nullptr, buffer, Action::freed, buffer.range());
  histories_.close(buffer.id);
  state_.buffers.retire(buffer, call, state_.now);
}

void Tracker::touch(const Call& call, const Stream& stream, Buffer& buffer, Access access) {
  access.epoch = {stream.id, state_.now};
  access.thread = call.thread;
  access.site = call.site;
  for (const CopyId copy_id : buffer.copies) {
    const auto found = state_.copies.find(copy_id);
    if (found == state_.copies.end()) continue;
    PendingCopy& copy = found->second;
    const bool interleaved = copy.thread != call.thread && call.entered < copy.epoch.tick;
    if ((interleaved || !state_.streams.certainly_precedes(copy.epoch, stream)) &&
        (may_write(access, copy.to) || may_write(access, copy.from))) {
      copy.raced = true;
    }
  }
  buffer.accesses.add(access, state_.streams, stream);
}

void Tracker::write(const Call& call, Buffer& buffer, Range range, Action action) {
  buffer.written.add(range);
  buffer.last_write = state_.now;
  buffer.last_writer = call.site;
  buffer.last_write_was = action;
  buffer.contents.reset();
}

bool Tracker::is_contested(const Call& call, const Stream& stream, const BoundEndpoint& end) const {
  if (end.buffer == nullptr)
    return !is_pageable(end.end.pointer.memory) && state_.streams.concurrent(&Stream::last, stream);
  const auto unordered = [&](Epoch epoch) { return !state_.streams.certainly_precedes(epoch, stream); };
  if (end.buffer->shared_outside() || unordered(end.buffer->accesses.dropped())) return true;
  return std::any_of(end.buffer->accesses.begin(), end.buffer->accesses.end(), [&](const Access& access) {
    const bool interleaved = access.thread != call.thread && access.epoch.tick > call.entered;
    return may_write(access, end.span) && (interleaved || unordered(access.epoch));
  });
}

void Tracker::open_copy(const Call& call, const Stream& stream, const Transfer& transfer, CopyId copy_id) {
  if (!transfer.source || state_.copies.contains(copy_id)) return;
  const Direction direction = direction_of(*transfer.copy);
  const bool reachable = transfer.any_end([](const BoundEndpoint& end) {
    return end.buffer != nullptr && (end.buffer->escaped || end.buffer->kind() == AllocationKind::symbol ||
                                     end.buffer->kind() == AllocationKind::array);
  });
  const bool raced = transfer.any_end([&](const BoundEndpoint& end) { return is_contested(call, stream, end); });
  const bool maybe_raced =
      state_.streams.concurrent(reachable ? &Stream::last_kernel : &Stream::last_unbounded, stream);
  state_.copies[copy_id] = {.api = call.api,
                            .site = call.site,
                            .epoch = {stream.id, state_.now},
                            .thread = call.thread,
                            .stats = counters_.open_copy(call.site, direction, transfer.bytes()),
                            .bytes = transfer.bytes(),
                            .direction = direction,
                            .to = transfer.to.span,
                            .from = transfer.source->span,
                            .to_buffer = transfer.to.buffer_id(),
                            .from_buffer = transfer.source->buffer_id(),
                            .asynchronous = call.is_async(),
                            .in_graph = in_graph(call),
                            .injected = call.injected,
                            .reachable = reachable,
                            .raced = raced,
                            .maybe_raced = maybe_raced};
}

void Tracker::follow_pointers(const Copy& copy) {
  for (const Embedded& pointer : copy.pointers) {
    if (Buffer* target = state_.buffers.live_at(pointer.value)) target->escaped = true;
  }
  if (copy.more_pointers) state_.all_escaped = state_.now;
}

void Tracker::transfer(const Call& call, Stream& stream, const Transfer& transfer, CopyId copy_id) {
  if (copy_id != CopyId{}) open_copy(call, stream, transfer, copy_id);
  if (call.succeeded()) state_.streams.queue(stream, state_.now);
  transfer.any_end([&](const BoundEndpoint& end) {
    if (end.buffer == nullptr) return false;
    const Action action = in_graph(call) ? Action::used_by_graph : action_of(transfer, end);
    tell(call, &stream, *end.buffer, action, end.span);
    if (!call.succeeded()) return false;
    touch(call, stream, edit(*end.buffer), access_of(transfer, end));
    if (end.destination) write(call, edit(*end.buffer), end.span, action);
    return false;
  });
  if (!call.succeeded() || transfer.copy == nullptr) return;
  follow_pointers(*transfer.copy);
  transfer.any_end([&](const BoundEndpoint& end) {
    if (end.buffer != nullptr && state_.copies.contains(copy_id)) edit(*end.buffer).copies.push_back(copy_id);
    return false;
  });
}

void Tracker::unbounded_work(Stream& stream) {
  state_.last_unbounded = state_.last_kernel = stream.last_unbounded = stream.last_kernel =
      state_.streams.queue(stream, state_.now).tick;
}

void Tracker::launch(const Call& call, Stream& stream, const Kernel& kernel) {
  const auto& effects = kernel.launch.effects;
  if (call.succeeded()) {
    state_.last_kernel = stream.last_kernel = state_.streams.queue(stream, state_.now).tick;
    if (!effects && (kernel.may_write_any || state_.conditions.deep)) unbounded_work(stream);
  }
  for (const BoundArgument& pointer : kernel.pointers) {
    if (pointer.buffer == nullptr) continue;
    Buffer& buffer = edit(*pointer.buffer);
    const Action given = in_graph(call) ? Action::used_by_graph : Action::given_to_kernel;
    tell(call, &stream, buffer, call.succeeded() ? given : Action::kernel_refused, buffer.range());
    if (!call.succeeded()) continue;
    touch(call, stream, buffer, access_of(kernel, pointer));
    if (pointer.argument->passing == Passing::volatile_pointer) stream.last_signal = state_.now;
    buffer.given_to_kernel = true;
    if (pointer.argument->typed_pointer()) buffer.element_size = pointer.argument->size;
    if (pointer.may_write() && (!effects || buffer.memory() == Memory::pinned))
      write(call, buffer, buffer.range(), given);
  }
  if (!call.succeeded()) return;
  if (kernel.uses_host_memory) {
    // The kernel may raise a flag that the host polls, or wait for one.
    stream.last_host_blocking = state_.now;
    for (const Epoch earlier : stream.clock) state_.streams.may_have_waited_for(earlier);
    state_.streams.may_have_waited_for({stream.id, state_.now - 1});
  }
  if (!effects) return;
  for (const BufferChange& effect : *effects) {
    Buffer* buffer = state_.buffers.live_at(effect.buffer);
    if (buffer == nullptr) continue;
    for (const Range& changed : effect.changed) write(call, *buffer, changed, Action::changed_by_kernel);
    if (effect.changed.empty()) continue;
    const Address begin = effect.changed.front().begin;
    tell(call, &stream, *buffer, Action::changed_by_kernel, {begin, effect.changed.back().end() - begin});
  }
}

Verdict Tracker::complete(const PendingCopy& copy, const Completion& completion) {
  const Verdict verdict = verdict_of(copy, completion, state_.streams);
  counters_.close_copy(copy.stats, copy.bytes, verdict, completion);
  for (const Range end : {copy.to, copy.from}) {
    if (Buffer* buffer = state_.buffers.live_at(end.begin)) std::erase(buffer->copies, completion.copy_id);
  }
  histories_.settle(copy.to_buffer, copy.site, verdict);
  histories_.settle(copy.from_buffer, copy.site, verdict);

  Buffer* written = state_.buffers.live_at(copy.to.begin);
  if (verdict == Verdict::verified && completion.after && written != nullptr &&
      written->last_write == copy.epoch.tick && !copy.raced && !copy.maybe_raced && copy.to.size == copy.bytes) {
    written->contents = KnownContents{copy.to, *completion.after, copy.epoch.tick};
  }
  state_.copies.erase(completion.copy_id);
  return verdict;
}

}  // namespace cuaudit::state
