// The tracker's handling of copies and fills.
#include <utility>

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

void Tracker::note_values(const Transfer& transfer, std::uint32_t index) {
  const BoundEndpoint& end = transfer.is(Direction::download) && transfer.source ? *transfer.source : transfer.to;
  if (end.buffer == nullptr || end.buffer->mixed) return;
  if (end.buffer->element == Element::unknown) {
    if (end.destination && end.span.begin == end.buffer->range().begin)
      state_.buffers.edit(*end.buffer).untyped_upload = index;
  } else if (raw(end.span.begin) % width_of(end.buffer->element) == 0) {
    counters_.set_values(index, end.buffer->element, transfer.copy);
  }
}

void Tracker::queue_transfer(const Call& call, Stream& stream, const Transfer& transfer, CopyId id) {
  if (id != CopyId{} && transfer.copy != nullptr && state_.copies.find(id) == nullptr) {
    const std::uint32_t index = counters_.open_copy(call.site, direction_of(*transfer.copy), transfer.bytes());
    state_.copies.open(id, call, transfer, stream, state_.streams, state_.now, index);
    note_values(transfer, index);
  }
  if (call.succeeded()) state_.streams.mark(stream, Queued::work, state_.now);
  if (call.succeeded() && transfer.is(Direction::download) && transfer.to.buffer != nullptr) {
    state_.copies.note_reuse(*transfer.to.buffer, transfer.to.span, held_, state_.streams);
  }
  transfer.for_each_buffer([&](const BoundEndpoint& end) {
    Buffer& buffer = state_.buffers.edit(*end.buffer);
    const Action action = action_of(call, transfer, end);
    add_step(call, &stream, buffer, action, end.span);
    if (!call.succeeded()) return;
    add_access(call, stream, buffer, access_of(transfer, end));
    if (!end.destination) return;
    buffer.written.add(end.span);
    note_write(call, buffer, action);
  });
  if (!call.succeeded() || transfer.copy == nullptr) return;

  for (const Embedded& pointer : transfer.copy->pointers) {
    Buffer* target = state_.buffers.live_at(pointer.value);
    if (target == nullptr || transfer.copy->holds_arguments) continue;
    if (!std::exchange(target->escaped, true) && state_.escaped.size() < State::escaped_limit)
      state_.escaped.push_back(target->range().begin);
    if (transfer.to.buffer != nullptr) state_.buffers.edit(*transfer.to.buffer).holds_pointers = true;
    state_.symbol_holds_pointers |=
        transfer.to.buffer == nullptr || transfer.to.buffer->kind() == AllocationKind::symbol;
  }
  if (transfer.is(Direction::upload) && transfer.to.buffer != nullptr && transfer.bytes() > 2 * searched_at_each_end)
    state_.buffers.edit(*transfer.to.buffer).partly_searched = true;
  if (transfer.copy->more_pointers) state_.all_escaped = state_.now;
  transfer.for_each_buffer(
      [&](const BoundEndpoint& end) { state_.copies.attach(id, state_.buffers.edit(*end.buffer)); });
}

// A blocking peer copy, and any copy between contexts in the legacy stream, comes after all earlier work of both sides
// and before all later work.
void Tracker::order_across_contexts(const Call& call, Stream& stream, const Transfer& transfer) {
  const auto is_foreign = [&](const BoundEndpoint& end) {
    return end.buffer != nullptr && end.buffer->memory() == Memory::device && end.buffer->context != call.context;
  };
  const bool whole_contexts = transfer.copy->peer && !call.is_async();
  if (!whole_contexts && (stream.kind != Stream::Kind::legacy || !transfer.any_end(is_foreign))) return;
  if (whole_contexts) state_.streams.follow_context(stream, call.context);
  transfer.for_each_buffer([&](const BoundEndpoint& end) {
    if (is_foreign(end)) state_.streams.follow_context(stream, end.buffer->context);
  });
  state_.streams.may_have_waited_for(stream);
}

void Tracker::apply_transfer(const Call& call, Stream& stream, const Transfer& transfer) {
  if (call.succeeded() && transfer.is(Direction::on_device)) order_across_contexts(call, stream, transfer);
  observer_.on_transfer(transfer, stream);
  expect_copy_scans(call, stream, transfer);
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
  for (const Copy& copy : batch.copies) {
    apply(call, copy);
    // With an array at either end, the extent is in elements of a size that is not known.
    if (copy.to.declared == DeclaredKind::array || copy.from.declared == DeclaredKind::array)
      state_.last_unbounded_write = state_.now;
  }
}

void Tracker::apply(const Call& call, const Fill& fill) {
  if (fill.shape.bytes() == 0) return;
  if (Stream* stream = enter(call)) apply_transfer(call, *stream, bind_transfer(state_.buffers, fill));
}

bool Tracker::is_held(const PendingCopy& copy) const {
  return copy.is_pinned_download() && !copy.polled && !state_.streams.may_be_seen(copy.epoch);
}

std::vector<Completion> Tracker::take_released() {
  std::vector<Completion> released;
  std::erase_if(held_, [&](const Completion& completion) {
    const PendingCopy* copy = state_.copies.find(completion.copy_id);
    if (copy != nullptr && is_held(*copy)) return false;
    released.push_back(completion);
    return true;
  });
  return released;
}

std::optional<ClosedCopy> Tracker::apply(const Completion& completion) {
  constexpr std::size_t held_limit = 256;
  const PendingCopy* pending = completion.source != completion.after ? state_.copies.find(completion.copy_id) : nullptr;
  if (pending != nullptr && !completion.skip_reason && is_held(*pending) && held_.size() < held_limit) {
    held_.push_back(completion);
    return std::nullopt;
  }
  const bool polled = pending != nullptr && (pending->polled || is_held(*pending));
  const std::optional<PendingCopy> copy = state_.copies.close(completion.copy_id, state_.buffers);
  if (!copy) return std::nullopt;
  Verdict verdict = verdict_of(*copy, completion, state_.streams);
  if (polled && verdict == Verdict::mismatch) verdict = Verdict::raced;
  counters_.close_copy(copy->stats_index, copy->bytes, verdict, completion);
  histories_.set_verdict(copy->to_buffer, copy->site, copy->epoch.stream, verdict);
  histories_.set_verdict(copy->from_buffer, copy->site, copy->epoch.stream, verdict);
  if (verdict != Verdict::verified) return ClosedCopy{*copy, verdict};

  Buffer* written = state_.buffers.live_at(copy->to.begin);
  if (completion.after && written != nullptr && written->last_write == copy->epoch.tick && !copy->raced &&
      !copy->maybe_raced && copy->to.size == copy->bytes) {
    written->contents = KnownContents{copy->to, *completion.after, copy->epoch.tick};
  }
  return ClosedCopy{*copy, verdict};
}

}  // namespace cuaudit::state
