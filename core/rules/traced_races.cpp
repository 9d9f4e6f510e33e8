#include "core/rules/traced_races.h"

#include <algorithm>

namespace cuaudit::rules {
namespace {

constexpr std::size_t launch_limit = 64;

bool is_unordered(const RuleContext& context, Epoch earlier) {
  return earlier.stream != context.stream->id && earlier.tick <= context.call.entered &&
         !context.state.streams.may_precede(earlier, *context.stream);
}

// Of an extent with gaps, only the first and the last byte are certain to have been touched.
bool share_a_byte(const Extent& a, const Extent& b) {
  const auto touches = [](const Extent& extent, Address byte) {
    return extent.dense ? extent.range.contains(byte) : byte == extent.range.begin || byte + 1 == extent.range.end();
  };
  const auto meets_end_of = [&](const Extent& extent, Range other) {
    return touches(extent, other.begin) || touches(extent, Address{raw(other.end()) - 1});
  };
  return meets_end_of(a, b.range) || meets_end_of(b, a.range);
}

Extent extent_of(const Access& access) {
  return {.does = access.writes ? AccessKind::write : AccessKind::read, .range = access.range, .dense = true};
}

}  // namespace

void TracedRaces::compare(RuleContext& context, const Work& earlier, const Work& later) {
  for (const Extent& first : earlier.footprint) {
    for (const Extent& second : later.footprint) {
      const bool writes = first.does == AccessKind::write || second.does == AccessKind::write;
      if (!writes || first.does == AccessKind::atomic || second.does == AccessKind::atomic ||
          !share_a_byte(first, second))
        continue;
      const Buffer* buffer = context.state.buffers.live_at(second.range.begin);
      context.raise({.rule = Rule::stream_race,
                     .facts = facts::StreamRace{{later.by, second.does == AccessKind::write, later.kernel, true},
                                                {earlier.by, first.does == AccessKind::write, earlier.kernel, true},
                                                earlier.site},
                     .buffer = buffer != nullptr ? buffer->id : BufferId::none,
                     .site = later.site,
                     .kernel = later.kernel,
                     .kernel_sites = {second.code, first.code},
                     .evidence = {.identity = {{Link::same_race, earlier.epoch.tick, raw(later.epoch.stream)}}}});
      return;
    }
  }
}

void TracedRaces::on_launch(RuleContext& context, const Kernel& kernel) {
  if (kernel.launch.tracing != Tracing::traced) return;
  unordered_.clear();
  std::ranges::copy_if(pending_, std::back_inserter(unordered_),
                       [&](const Work& each) { return is_unordered(context, each.epoch); });
  for (const BoundArgument& pointer : kernel.pointers) {
    if (pointer.buffer == nullptr) continue;
    for (const Access& access : pointer.buffer->accesses) {
      if ((access.by == Accessor::copy || access.by == Accessor::fill) && access.certain &&
          is_unordered(context, access.epoch))
        unordered_.push_back({access.epoch, access.site, access.by, {}, {extent_of(access)}});
    }
  }
}

// Kernels of two streams can order themselves through flags.
void TracedRaces::on_trace(RuleContext& context, const TracedLaunch& traced) {
  Work work{traced.epoch, traced.launch->site, Accessor::kernel, traced.launch->kernel, traced.trace.footprint};
  if (traced.trace.may_signal || traced.in_library) return;
  for (const Work& earlier : unordered_) compare(context, earlier, work);
  std::erase_if(pending_, [&](const Work& each) { return context.state.streams.is_done(each.epoch); });
  if (pending_.size() == launch_limit) pending_.pop_front();
  pending_.push_back(std::move(work));
}

void TracedRaces::on_transfer(RuleContext& context, const Transfer& transfer) {
  if (pending_.empty()) return;
  Work work{{context.stream->id, context.state.now}, context.call.site};
  transfer.for_each_buffer([&](const BoundEndpoint& end) {
    const Access access = access_of(transfer, end);
    work.by = access.by;
    if (access.certain) work.footprint.push_back(extent_of(access));
  });
  for (const Work& earlier : pending_) {
    if (is_unordered(context, earlier.epoch)) compare(context, earlier, work);
  }
}

}  // namespace cuaudit::rules
