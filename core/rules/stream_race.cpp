// A copy and other work touch one range with nothing to order them.
#include "core/rules/all.h"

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

facts::RacingAccess facts_of(const Access& access) { return {access.by, access.writes, std::string(access.kernel)}; }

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
    transfer.any_end([&](const BoundEndpoint& end) {
      if (end.buffer != nullptr) check(context, *end.buffer, access_of(transfer, end));
      return false;
    });
  }

  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!kernel.accepted) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.buffer != nullptr && !pointer.buffer->accesses.only_kernels())
        check(context, *pointer.buffer, access_of(kernel, pointer));
    }
  }
};

}  // namespace

constinit const RuleDefinition stream_race{
    .rule = Rule::stream_race,
    .explanation =
        {
            .summary = "A copy and other work touch one range, one of them writing, with no ordering between them.",
            .details =
                "Order comes from streams, the legacy default stream, events, host waits and callbacks. A kernel "
                "counts as touching a copy's range when the copy covers its whole buffer or starts where its argument "
                "points. Separate slices, pointers to volatile and members of structs give no finding.",
            .faulty = "scale<<<blocks, 256, 0, non_blocking>>>(d, n);\n"
                      "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
            .fixed = "scale<<<blocks, 256, 0, non_blocking>>>(d, n);\n"
                     "cudaStreamSynchronize(non_blocking);\n"
                     "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
        },
    .make = make<StreamRace>,
};

}  // namespace cuaudit::rules
