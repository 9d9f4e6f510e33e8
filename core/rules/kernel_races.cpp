#include "core/rules/kernel_races.h"

#include <algorithm>
#include <utility>

namespace cuaudit::rules {
namespace {

constexpr std::size_t buffer_limit = 4096;
constexpr std::size_t launch_limit = 32;
// A smaller buffer may hold one result for each stream.
constexpr Bytes smallest_buffer = 4096;

bool is_unordered(const RuleContext& context, const Access& earlier) {
  return earlier.epoch.stream != context.stream->id && earlier.epoch.tick <= context.call.entered &&
         !context.state.streams.may_precede(earlier.epoch, *context.stream);
}

facts::RacingAccess facts_of(const Access& access, bool writes) {
  return {access.by, writes, std::string(access.kernel)};
}

}  // namespace

KernelRaces::Change KernelRaces::Shared::change_by(const Access& access) const {
  if (!access.writes) return Change::none;
  const auto found = std::ranges::find(changes, access.epoch.tick, &std::pair<Tick, Change>::first);
  return found != changes.end() ? found->second : Change::unknown;
}

// Scan results come after a free too, so the table is bounded by its size alone.
KernelRaces::Shared& KernelRaces::shared(BufferId buffer) {
  if (buffers_.size() == buffer_limit && !buffers_.contains(buffer))
    std::erase_if(buffers_, [](const auto& entry) { return !entry.second.has_several_writers; });
  if (buffers_.size() > buffer_limit) buffers_.clear();
  return buffers_[buffer];
}

void KernelRaces::on_transfer(RuleContext& context, const Transfer& transfer) {
  const Buffer* buffer = transfer.to.buffer;
  if (!context.state.conditions.deep || buffer == nullptr) return;
  if (std::ranges::any_of(buffer->accesses, [&](const Access& each) { return is_unordered(context, each); }))
    shared(buffer->id).has_several_writers = true;
}

void KernelRaces::on_launch(RuleContext& context, const Kernel& kernel) {
  if (!context.state.conditions.deep) return;
  for (const BoundArgument& pointer : kernel.pointers) {
    if (pointer.buffer == nullptr) continue;
    Access later = access_of(kernel, pointer);
    later.epoch = {context.stream->id, context.state.now};
    later.site = context.call.site;
    for (const Access& earlier : pointer.buffer->accesses) {
      if ((!earlier.writes && !later.writes) || !is_unordered(context, earlier)) continue;
      Shared& known = shared(pointer.buffer->id);
      const bool pairs = earlier.by == Accessor::kernel && earlier.certain && later.certain;
      known.has_several_writers |= known.unordered.size() == launch_limit || (!pairs && earlier.writes);
      if (pairs && !known.has_several_writers) known.unordered.push_back({earlier, later});
    }
  }
}

void KernelRaces::judge(RuleContext& context, BufferId buffer, Shared& shared) {
  const auto is_open = [&](const Pair& pair) {
    return shared.change_by(pair.earlier) == Change::unknown || shared.change_by(pair.later) == Change::unknown;
  };
  if (std::ranges::any_of(shared.unordered, is_open)) return;
  shared.has_several_writers |= std::ranges::any_of(shared.unordered, [&](const Pair& pair) {
    return shared.change_by(pair.earlier) != Change::none && shared.change_by(pair.later) != Change::none;
  });
  for (const auto& [earlier, later] : std::exchange(shared.unordered, {})) {
    const bool earlier_wrote = shared.change_by(earlier) == Change::all;
    if (shared.has_several_writers || (!earlier_wrote && shared.change_by(later) != Change::all)) continue;
    context.raise(
        {.rule = Rule::stream_race,
         .facts = facts::StreamRace{facts_of(later, !earlier_wrote), facts_of(earlier, earlier_wrote), earlier.site},
         .buffer = buffer,
         .site = later.site,
         .kernel = later.kernel,
         .evidence = {.identity = {{Link::same_race, earlier.epoch.tick, raw(later.epoch.stream)}}}});
  }
}

void KernelRaces::on_launch_result(RuleContext& context, const LaunchResult& launch_result) {
  if (!context.state.conditions.deep || launch_result.launch == nullptr) return;
  for (const BufferResult& buffer_result : launch_result.buffers) {
    Shared& known = shared(buffer_result.buffer->id);
    Change change = buffer_result.changed.value_or(true) ? Change::some : Change::none;
    if (buffer_result.before && buffer_result.after && buffer_result.buffer->range().size >= smallest_buffer &&
        std::ranges::equal(buffer_result.before->parts, buffer_result.after->parts, std::not_equal_to())) {
      change = Change::all;
    }
    if (known.changes.size() == launch_limit) known.changes.pop_front();
    known.changes.emplace_back(launch_result.epoch.tick, change);
    judge(context, buffer_result.buffer->id, known);
  }
}

}  // namespace cuaudit::rules
