#include "core/state/copies.h"

#include <algorithm>

namespace cuaudit::state {
namespace {

// Running kernels are signalled through a few bytes, which they change while those are being copied.
constexpr Bytes max_flag_size = 256;
// A new access is compared with this many of a buffer's latest copies.
constexpr std::size_t compared_limit = 64;

// The host may have learnt that the last download there had ended by polling its destination.
bool reuses_unawaited(const BoundEndpoint& destination, const Streams& streams) {
  return std::ranges::any_of(destination.buffer->accesses, [&](const Access& each) {
    return each.by == Accessor::copy && can_write(each, destination.span) && !streams.may_be_seen(each.epoch);
  });
}

bool is_reachable(const BoundEndpoint& end) {
  const Buffer* buffer = end.buffer;
  return buffer != nullptr &&
         (buffer->escaped || buffer->kind() == AllocationKind::symbol || buffer->kind() == AllocationKind::array);
}

}  // namespace

facts::Race race_at(const Call& call, const Stream& stream, const Streams& streams, const BoundEndpoint& end) {
  using facts::Race;
  if (end.buffer == nullptr)
    return !is_pageable(end.end.pointer.memory) && streams.concurrent(Queued::work, call) ? Race::likely : Race::none;
  if (end.buffer->shared_outside()) return Race::likely;
  const auto unordered = [&](Epoch epoch) { return !streams.certainly_precedes(epoch, stream); };
  Race race = unordered(end.buffer->accesses.dropped_write()) ? Race::possible : Race::none;
  for (const Access& access : end.buffer->accesses) {
    const bool interleaved = access.thread != call.thread && access.epoch.tick > call.entered;
    if (!access.writes || (!interleaved && !unordered(access.epoch))) continue;
    if (can_write(access, end.span)) return Race::likely;
    if (access.by == Accessor::kernel) race = Race::possible;
  }
  return race;
}

Verdict verdict_of(const PendingCopy& copy, const Completion& completion, const Streams& streams) {
  if (completion.skip_reason) return *completion.skip_reason;
  if (!completion.source || !completion.after) return Verdict::unfinished;
  if (completion.source == completion.after) return Verdict::verified;
  if (copy.in_graph) return Verdict::captured;
  if (completion.source_changed()) return Verdict::raced;
  if (completion.before == completion.after && copy.bytes >= min_size_for_certain_noop) return Verdict::mismatch;
  const bool raced = copy.raced || (copy.bytes < max_flag_size && copy.may_have_raced(streams));
  return raced ? Verdict::raced : Verdict::mismatch;
}

void PendingCopies::open(CopyId id, const Call& call, const Transfer& transfer, const Stream& stream,
                         const Streams& streams, Tick now, std::uint32_t stats_index) {
  if (!transfer.source) return;
  const bool reachable = transfer.any_end(is_reachable);
  const facts::Race race =
      std::max(race_at(call, stream, streams, transfer.to), race_at(call, stream, streams, *transfer.source));
  PendingCopy& copy =
      copies_[id] = {.api = call.api,
                     .site = call.site,
                     .epoch = {stream.id, now},
                     .thread = call.thread,
                     .stats_index = stats_index,
                     .bytes = transfer.bytes(),
                     .direction = direction_of(*transfer.copy),
                     .to = transfer.to.span,
                     .from = transfer.source->span,
                     .to_buffer = transfer.to.buffer_id(),
                     .from_buffer = transfer.source->buffer_id(),
                     .asynchronous = call.is_async(),
                     .in_graph = std::holds_alternative<GraphLaunch>(call.operation),
                     .injected = call.injected,
                     .reachable = reachable,
                     .raced = race == facts::Race::likely,
                     .maybe_raced = race == facts::Race::possible ||
                                    streams.concurrent(reachable ? Queued::kernel : Queued::unbounded_write, call)};
  if (!copy.is_pinned_download()) return;
  const auto last_polled = polled_.find(call.site);
  copy.polled = reuses_unawaited(transfer.to, streams) ||
                (last_polled != polled_.end() && !streams.may_be_seen(last_polled->second));
  if (copy.polled) polled_[call.site] = copy.epoch;
}

void PendingCopies::attach(CopyId id, Buffer& buffer) {
  const PendingCopy* copy = find(id);
  if (copy == nullptr) return;
  BufferCopies& list = buffer.copies;
  const bool same_queue = list.stream == copy->epoch.stream && list.thread == copy->thread;
  list.stream = list.ids.empty() || same_queue ? copy->epoch.stream : StreamId::none;
  list.thread = copy->thread;
  list.ids.push_back(id);
}

void PendingCopies::note_access(Buffer& buffer, const Access& access, const Call& call, const Stream& stream,
                                const Streams& streams) {
  BufferCopies& list = buffer.copies;
  if (!access.writes || list.ids.empty() || (list.stream == stream.id && list.thread == call.thread)) return;
  if (list.ids.size() > compared_limit) list.last_uncompared_write = access.epoch.tick;
  for (const CopyId id : std::span(list.ids).last(std::min(compared_limit, list.ids.size()))) {
    const auto found = copies_.find(id);
    if (found == copies_.end()) continue;
    PendingCopy& copy = found->second;
    const bool interleaved = copy.thread != call.thread && call.entered < copy.epoch.tick;
    if (!interleaved && streams.certainly_precedes(copy.epoch, stream)) continue;
    const auto reaches = [&](Range end) { return buffer.range().overlaps(end) && can_write(access, end); };
    copy.raced |= reaches(copy.to) || reaches(copy.from);
    copy.maybe_raced |= access.by == Accessor::kernel;
  }
}

void PendingCopies::note_reuse(const Buffer& buffer, Range range, std::span<const Completion> held,
                               const Streams& streams) {
  constexpr std::size_t latest = 4;
  const auto note = [&](CopyId id) {
    const auto found = copies_.find(id);
    if (found == copies_.end()) return;
    PendingCopy& copy = found->second;
    copy.polled |= copy.is_pinned_download() && copy.to.overlaps(range) && !streams.may_be_seen(copy.epoch);
  };
  std::ranges::for_each(std::span(buffer.copies.ids).last(std::min(latest, buffer.copies.ids.size())), note);
  std::ranges::for_each(held, note, &Completion::copy_id);
}

std::optional<PendingCopy> PendingCopies::close(CopyId id, Buffers& buffers) {
  auto node = copies_.extract(id);
  if (!node) return std::nullopt;
  PendingCopy& copy = node.mapped();
  for (const Range end : {copy.to, copy.from}) {
    Buffer* buffer = buffers.live_at(end.begin);
    if (buffer == nullptr) continue;
    BufferCopies& list = buffer->copies;
    copy.maybe_raced |= list.last_uncompared_write > copy.epoch.tick;
    // Closed copies are removed together, once they are half of the list.
    if (2 * ++list.closed < list.ids.size()) continue;
    std::erase_if(list.ids, [this](CopyId each) { return !copies_.contains(each); });
    list.closed = 0;
  }
  return copy;
}

const PendingCopy* PendingCopies::find(CopyId id) const {
  const auto found = copies_.find(id);
  return found == copies_.end() ? nullptr : &found->second;
}

}  // namespace cuaudit::state
