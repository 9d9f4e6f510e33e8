#include "audit/tracker.h"

#include <algorithm>

namespace cuaudit::audit {
namespace {

// Work that races with a copy does not restore this many bytes exactly, so an unchanged destination is no accident.
constexpr Bytes beyond_chance = 1024;

// Running kernels are signalled through a few bytes, which they change while those are being copied.
constexpr Bytes larger_than_a_mailbox = 256;

bool uses_device_memory(Origin origin) {
  return origin == Origin::device || origin == Origin::managed || origin == Origin::pooled || origin == Origin::mapped;
}

bool in_graph(const Call& call) { return std::holds_alternative<GraphLaunch>(call.operation); }

bool may_write(const Access& access, Range range) {
  return access.writes && (access.by == Access::By::kernel || access.range.overlaps(range));
}

Action action_of(const Transfer& transfer, const BoundEnd& end) {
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
  if (completion.before == completion.after && copy.bytes >= beyond_chance) return Verdict::mismatch;
  const bool raced = copy.disturbed || (copy.bytes < larger_than_a_mailbox && copy.is_exposed(streams));
  return raced ? Verdict::raced : Verdict::mismatch;
}

}  // namespace

void Tracker::tell(const Call& call, const Stream* stream, const Buffer& buffer, Action action, Range range) {
  stories_.add(edit(buffer), {.action = action,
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
  if (uses_device_memory(buffer.origin())) tallies_.allocated(buffer.range().size, state_.now);
  if (buffer.origin() != Origin::symbol) tell(call, nullptr, buffer, Action::allocated, buffer.range());
  return buffer;
}

void Tracker::retire(const Call& call, Buffer& buffer) {
  if (uses_device_memory(buffer.origin())) tallies_.freed(buffer.range().size, state_.now);
  tell(call, nullptr, buffer, Action::freed, buffer.range());
  stories_.close(buffer.id);
  state_.buffers.retire(buffer, call, state_.now);
}

void Tracker::touch(const Call& call, const Stream& stream, Buffer& buffer, Access access) {
  access.stamp = {stream.id, state_.now};
  access.thread = call.thread;
  access.site = call.site;
  for (const Ticket ticket : buffer.copies) {
    const auto found = state_.copies.find(ticket);
    if (found == state_.copies.end()) continue;
    PendingCopy& copy = found->second;
    const bool interleaved = copy.thread != call.thread && call.entered < copy.stamp.tick;
    if ((interleaved || !state_.streams.certainly_precedes(copy.stamp, stream)) &&
        (may_write(access, copy.to) || may_write(access, copy.from))) {
      copy.disturbed = true;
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

bool Tracker::is_contested(const Call& call, const Stream& stream, const BoundEnd& end) const {
  if (end.buffer == nullptr)
    return !is_pageable(end.end.place.memory) && state_.streams.concurrent(&Stream::last, stream);
  const auto unordered = [&](Stamp stamp) { return !state_.streams.certainly_precedes(stamp, stream); };
  if (end.buffer->shared_outside() || unordered(end.buffer->accesses.dropped())) return true;
  return std::any_of(end.buffer->accesses.begin(), end.buffer->accesses.end(), [&](const Access& access) {
    const bool interleaved = access.thread != call.thread && access.stamp.tick > call.entered;
    return may_write(access, end.span) && (interleaved || unordered(access.stamp));
  });
}

void Tracker::open_copy(const Call& call, const Stream& stream, const Transfer& transfer, Ticket ticket) {
  if (!transfer.source || state_.copies.contains(ticket)) return;
  const Direction direction = direction_of(*transfer.copy);
  const bool reachable = transfer.any_end([](const BoundEnd& end) {
    return end.buffer != nullptr &&
           (end.buffer->escaped || end.buffer->origin() == Origin::symbol || end.buffer->origin() == Origin::array);
  });
  const bool disturbed = transfer.any_end([&](const BoundEnd& end) { return is_contested(call, stream, end); });
  const bool exposed = state_.streams.concurrent(reachable ? &Stream::last_kernel : &Stream::last_wild, stream);
  state_.copies[ticket] = {.api = call.api,
                           .site = call.site,
                           .stamp = {stream.id, state_.now},
                           .thread = call.thread,
                           .tally = tallies_.open_copy(call.site, direction, transfer.bytes()),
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
                           .disturbed = disturbed,
                           .exposed = exposed};
}

void Tracker::follow_pointers(const Copy& copy) {
  for (const Embedded& pointer : copy.pointers) {
    if (Buffer* target = state_.buffers.live_at(pointer.value)) target->escaped = true;
  }
  if (copy.more_pointers) state_.all_escaped = state_.now;
}

void Tracker::transfer(const Call& call, Stream& stream, const Transfer& transfer, Ticket ticket) {
  if (ticket != Ticket{}) open_copy(call, stream, transfer, ticket);
  if (call.succeeded()) state_.streams.queue(stream, state_.now);
  transfer.any_end([&](const BoundEnd& end) {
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
  transfer.any_end([&](const BoundEnd& end) {
    if (end.buffer != nullptr && state_.copies.contains(ticket)) edit(*end.buffer).copies.push_back(ticket);
    return false;
  });
}

void Tracker::wild_work(Stream& stream) {
  state_.last_wild = state_.last_kernel = stream.last_wild = stream.last_kernel =
      state_.streams.queue(stream, state_.now).tick;
}

void Tracker::launch(const Call& call, Stream& stream, const Kernel& kernel) {
  const auto& effects = kernel.launch.effects;
  if (call.succeeded()) {
    state_.last_kernel = stream.last_kernel = state_.streams.queue(stream, state_.now).tick;
    if (!effects && (kernel.wild || state_.conditions.deep)) wild_work(stream);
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
    stream.last_gate = state_.now;
    for (const Stamp earlier : stream.clock) state_.streams.may_have_waited_for(earlier);
    state_.streams.may_have_waited_for({stream.id, state_.now - 1});
  }
  if (!effects) return;
  for (const Effect& effect : *effects) {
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
  tallies_.close_copy(copy.tally, copy.bytes, verdict, completion);
  for (const Range end : {copy.to, copy.from}) {
    if (Buffer* buffer = state_.buffers.live_at(end.begin)) std::erase(buffer->copies, completion.ticket);
  }
  stories_.settle(copy.to_buffer, copy.site, verdict);
  stories_.settle(copy.from_buffer, copy.site, verdict);

  Buffer* written = state_.buffers.live_at(copy.to.begin);
  if (verdict == Verdict::verified && completion.after && written != nullptr &&
      written->last_write == copy.stamp.tick && !copy.disturbed && !copy.exposed && copy.to.size == copy.bytes) {
    written->contents = KnownContents{copy.to, *completion.after, copy.stamp.tick};
  }
  state_.copies.erase(completion.ticket);
  return verdict;
}

}  // namespace cuaudit::audit
