// Two pieces of work touch one range with nothing to order them.
#include "core/rules/all.h"
#include "core/rules/traced_races.h"

namespace cuaudit::rules {
namespace {

// A kernel's argument has no extent. It certainly overlaps a copy of the whole buffer, or of the slice that it points
// at. The start of a buffer is no such slice, since kernels are often given it with an offset.
bool overlaps(const Access& kernel, const Access& copy, const Buffer& buffer) {
  if (copy.range.covers(buffer.range())) return true;
  return kernel.range.begin == copy.range.begin && kernel.range.begin != buffer.range().begin;
}

bool conflict(const Access& earlier, const Access& later, const Buffer& buffer) {
  if (earlier.by != Accessor::copy && later.by != Accessor::copy) return false;
  if (!earlier.certain || !later.certain || (!earlier.writes && !later.writes)) return false;
  if (earlier.by == Accessor::kernel) return overlaps(earlier, later, buffer);
  return later.by == Accessor::kernel ? overlaps(later, earlier, buffer) : earlier.range.overlaps(later.range);
}

// A word that is uploaded to a kernel which can clear it is how the host signals to one that keeps running.
bool may_be_flag(const Access& earlier, const Access& later) {
  return earlier.by == Accessor::kernel && earlier.writes && later.writes && later.range.size <= sizeof(std::uint64_t);
}

facts::RacingAccess facts_of(const Access& access) { return {access.by, access.writes, std::string(access.kernel)}; }

// A stream-ordered allocation exists only from its place in its own stream.
void check_allocated(RuleContext& context, const Buffer& buffer, const Access& use) {
  const Epoch allocated = buffer.allocated_in;
  if (allocated.tick == 0 || !use.certain || context.state.streams.may_precede(allocated, *context.stream)) return;
  context.raise({.rule = Rule::stream_race,
                 .facts = facts::StreamRace{facts_of(use), {Accessor::allocation}, buffer.site},
                 .buffer = buffer.id,
                 .evidence = {.identity = {{Link::same_race, allocated.tick, raw(context.stream->id)}}}});
}

void check(RuleContext& context, const Buffer& buffer, const Access& later) {
  for (const Access& earlier : buffer.accesses) {
    if (earlier.epoch.stream == context.stream->id || !conflict(earlier, later, buffer)) continue;
    // Calls that overlapped on two threads may have been queued in either order.
    if (earlier.epoch.tick > context.call.entered || context.state.streams.may_precede(earlier.epoch, *context.stream))
      continue;
    const Evidence evidence{.identity = {{Link::same_race, earlier.epoch.tick, raw(context.stream->id)}}};
    context.raise({.rule = Rule::stream_race,
                   .facts = facts::StreamRace{facts_of(later), facts_of(earlier), earlier.site},
                   .buffer = buffer.id,
                   .level = may_be_flag(earlier, later) ? Level::note : Level::warning,
                   .evidence = evidence});
    if (later.by == Accessor::kernel) {
      context.raise({.rule = Rule::stream_race,
                     .facts = facts::CopyOverlapsKernel{context.call.site},
                     .buffer = buffer.id,
                     .site = earlier.site,
                     .evidence = evidence});
    }
    return;
  }
}

class StreamRace final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.call.succeeded()) return;
    traced_races_.on_transfer(context, transfer);
    transfer.any_end([&](const BoundEndpoint& end) {
      if (end.buffer == nullptr) return false;
      check_allocated(context, *end.buffer, access_of(transfer, end));
      check(context, *end.buffer, access_of(transfer, end));
      return false;
    });
    if (context.call.is_async() || transfer.copy == nullptr) return;
    staged_.reset();
    if (transfer.is(Direction::upload) && is_pageable(transfer.copy->from.pointer.memory))
      staged_ = {{transfer.to.buffer_id(), context.call.site}};
  }

  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!kernel.accepted) return;
    traced_races_.on_launch(context, kernel);
    for (const BoundArgument& pointer : kernel.parameters) {
      if (pointer.buffer == nullptr) continue;
      if (pointer.buffer->allocated_in.tick != 0) check_allocated(context, *pointer.buffer, access_of(kernel, pointer));
      if (!pointer.buffer->accesses.only_kernels()) check(context, *pointer.buffer, access_of(kernel, pointer));
    }
    if (!staged_ || context.stream->kind != Stream::Kind::non_blocking) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.buffer != nullptr && pointer.buffer->id == staged_->buffer) {
        context.raise(
            {.rule = Rule::stream_race, .facts = facts::UnfinishedUpload{staged_->site}, .level = Level::note});
      }
    }
  }

  void on_trace(RuleContext& context, const TracedLaunch& traced) override { traced_races_.on_trace(context, traced); }

  // A free of stream-ordered memory waits for nothing outside its own stream.
  void on_release(RuleContext& context, const Release& release) override {
    const state::Streams& streams = context.state.streams;
    const Buffer* buffer = context.state.buffers.live_at(release.range.begin);
    if (!context.call.succeeded() || buffer == nullptr || buffer->kind() != AllocationKind::pooled) return;
    const Stream* stream = context.call.is_async() ? streams.find(context.call) : nullptr;
    for (const Access& use : buffer->accesses) {
      const bool ordered = stream != nullptr ? streams.may_precede(use.epoch, *stream) : streams.may_be_seen(use.epoch);
      if (ordered || !use.certain || use.epoch.tick > context.call.entered) continue;
      context.raise({.rule = Rule::stream_race,
                     .facts = facts::StreamRace{{Accessor::free}, facts_of(use), use.site},
                     .buffer = buffer->id});
      return;
    }
  }

  void after_call(RuleContext& context) override {
    if (staged_ && is_any<Order, Release>(context.call.operation)) staged_.reset();
  }

  // The latest blocking copy, if it was an upload from pageable memory and nothing has been waited for since.
  struct Staged {
    BufferId buffer;
    SiteId site;
  };
  std::optional<Staged> staged_;
  TracedRaces traced_races_;
};

}  // namespace

constinit const RuleDefinition stream_race{
    .explanation =
        {
            .summary = "Two pieces of work touch one range, one of them writing, with no ordering between them.",
            .details = "Order comes from streams, the legacy default stream, events, host waits and callbacks. A "
                       "kernel counts as touching a copy's range when the copy covers its whole buffer or starts where "
                       "its argument points. Separate slices, pointers to volatile and members of structs give no "
                       "finding, and the upload of one word beside a kernel, which may be a flag, is a note. Under "
                       "--deep, traced launches are compared with each other and with copies by the bytes that they "
                       "really read and wrote. Memory of cudaMallocAsync must also be used after its allocation and "
                       "before its free, in stream order. A kernel on a non-blocking stream straight after a blocking "
                       "upload from pageable memory, which may still be under way, is a note.",
            .faulty = "scale<<<blocks, 256, 0, non_blocking>>>(d, n);\n"
                      "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
            .fixed = "scale<<<blocks, 256, 0, non_blocking>>>(d, n);\n"
                     "cudaStreamSynchronize(non_blocking);\n"
                     "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
        },
    .make = make<StreamRace>,
};

}  // namespace cuaudit::rules
