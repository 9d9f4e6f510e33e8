// The tracker's handling of copies and fills.
#include "core/state/tracker.h"

namespace cuaudit::state {
namespace {

// A small upload from pageable memory can return before the work ahead of it has run.
constexpr Bytes staged_at_once = 65536;

// Whether the host has waited for the copy, and so for its stream, when the call returns.
bool blocks_host(const Call& call, const Transfer& transfer) {
  if (call.is_async())
    return transfer.is(Direction::download) && transfer.to.buffer == nullptr && transfer.to.memory() != Memory::pinned;
  return transfer.any_end([&](const BoundEndpoint& end) {
    return end.memory() == Memory::pinned ||
           (transfer.copy != nullptr && (is_on_host(end.end) || end.memory() == Memory::managed));
  });
}

Action action_of(const Call& call, const Transfer& transfer, const BoundEndpoint& end) {
  if (std::holds_alternative<GraphLaunch>(call.operation)) return Action::used_by_graph;
  if (transfer.fill != nullptr) return Action::filled;
  if (transfer.is(Direction::upload)) return Action::uploaded;
  if (transfer.is(Direction::download)) return Action::downloaded;
  return end.destination ? Action::copied_in : Action::copied_out;
}

}  // namespace

void Tracker::adopt_symbol(const Call& call, const Endpoint& end) {
  const Range block = end.pointer.block;
  if (end.declared != DeclaredKind::symbol || block.size == 0 || !state_.buffers.overlapping(block).empty()) return;
  allocate(call, {.kind = AllocationKind::symbol, .range = block});
}

void Tracker::queue_transfer(const Call& call, Stream& stream, const Transfer& transfer, CopyId id) {
  if (id != CopyId{} && transfer.copy != nullptr && state_.copies.find(id) == nullptr) {
    state_.copies.open(id, call, transfer, stream, state_.streams, state_.now,
                       counters_.open_copy(call.site, direction_of(*transfer.copy), transfer.bytes()));
  }
  if (call.succeeded()) state_.streams.mark(stream, Queued::work, state_.now);
  transfer.for_each_buffer([&](const BoundEndpoint& end) {
    Buffer& buffer = state_.buffers.edit(*end.buffer);
    const Action action = action_of(call, transfer, end);
    add_step(call, &stream, buffer, action, end.span);
    if (!call.succeeded()) return;
    add_access(call, stream, buffer, access_of(transfer, end));
    if (end.destination) add_write(call, buffer, end.span, action);
  });
  if (!call.succeeded() || transfer.copy == nullptr) return;

  for (const Embedded& pointer : transfer.copy->pointers) {
    if (Buffer* target = state_.buffers.live_at(pointer.value)) target->escaped = true;
  }
  if (transfer.copy->more_pointers) state_.all_escaped = state_.now;
  transfer.for_each_buffer(
      [&](const BoundEndpoint& end) { state_.copies.attach(id, state_.buffers.edit(*end.buffer)); });
}

void Tracker::apply_transfer(const Call& call, Stream& stream, const Transfer& transfer) {
  observer_.on_transfer(transfer, stream);
  queue_transfer(call, stream, transfer, transfer.copy != nullptr ? transfer.copy->copy_id : CopyId{});
  if (!call.succeeded() || !blocks_host(call, transfer)) return;
  const bool staged = transfer.is(Direction::upload) && is_pageable(transfer.copy->from.pointer.memory) &&
                      transfer.bytes() <= staged_at_once;
  state_.streams.wait_for(stream, staged ? 0 : Streams::horizon_of(call, state_.now));
}

void Tracker::apply(const Call& call, const Copy& copy) {
  if (copy.shape.bytes() == 0 && call.succeeded()) return;
  Stream* stream = enter(call);
  if (stream == nullptr) return;
  adopt_symbol(call, copy.to);
  adopt_symbol(call, copy.from);
  apply_transfer(call, *stream, bind_transfer(state_.buffers, copy));
}

void Tracker::apply(const Call& call, const CopyBatch& batch) {
  for (const Copy& copy : batch.copies) apply(call, copy);
}

void Tracker::apply(const Call& call, const Fill& fill) {
  if (fill.shape.bytes() == 0) return;
  if (Stream* stream = enter(call)) apply_transfer(call, *stream, bind_transfer(state_.buffers, fill));
}

std::optional<ClosedCopy> Tracker::apply(const Completion& completion) {
  const std::optional<PendingCopy> copy = state_.copies.close(completion.copy_id, state_.buffers);
  if (!copy) return std::nullopt;
  const Verdict verdict = verdict_of(*copy, completion, state_.streams);
  counters_.close_copy(copy->stats_index, copy->bytes, verdict, completion);
  histories_.set_verdict(copy->to_buffer, copy->site, verdict);
  histories_.set_verdict(copy->from_buffer, copy->site, verdict);
  if (verdict != Verdict::verified) return ClosedCopy{*copy, verdict};

  if (copy->direction == Direction::upload) state_.copies.count_verified_upload(copy->site);
  Buffer* written = state_.buffers.live_at(copy->to.begin);
  if (completion.after && written != nullptr && written->last_write == copy->epoch.tick && !copy->raced &&
      !copy->maybe_raced && copy->to.size == copy->bytes) {
    written->contents = KnownContents{copy->to, *completion.after, copy->epoch.tick};
  }
  return ClosedCopy{*copy, verdict};
}

}  // namespace cuaudit::state
