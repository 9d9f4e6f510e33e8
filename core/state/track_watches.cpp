// The tracker's handling of a call's watches, and of their readings.
#include <algorithm>

#include "core/state/hazards.h"
#include "core/state/launch_facts.h"
#include "core/state/tracker.h"
#include "core/state/watches.h"

namespace cuaudit::state {
namespace {

const std::shared_ptr<Contents>& contents_of(Buffer& buffer) {
  if (buffer.watched == nullptr)
    buffer.watched = std::make_shared<Contents>(Contents{buffer.id, buffer.allocation, buffer.site});
  return buffer.watched;
}

bool is_named(const Kernel& kernel, const Buffer& buffer) {
  return std::ranges::any_of(kernel.pointers, [&](const BoundArgument& each) {
    return each.buffer == &buffer && each.may_write() && each.argument->passing != Passing::member;
  });
}

// Whether the kernel has no way to write but into buffers that `is_watched` accepts.
template <class Test>
bool writes_only(const Kernel& kernel, const Test& is_watched) {
  return std::ranges::all_of(kernel.pointers, [&](const BoundArgument& each) {
    if (each.buffer == nullptr) return !each.argument->typed_pointer() || each.argument->value == 0;
    return each.buffer->memory() != Memory::pinned && (!each.may_write() || is_watched(*each.buffer));
  });
}

}  // namespace

Effects Tracker::effects_of(const Call& call, const Stream& stream) {
  Effects effects{.site = call.site,
                  .epoch = {stream.id, state_.now},
                  .device = call.device,
                  .work_beside = !call.watches.empty() && state_.streams.concurrent_on_device(Queued::work, call)};
  for (Watch watch : call.watches) {
    Buffer* buffer = state_.buffers.live_at(watch.buffer);
    // Another thread has freed it meanwhile, so the readings no longer match the watches.
    if (buffer == nullptr) return {};
    const std::shared_ptr<Contents>& contents = contents_of(*buffer);
    if (watch.slice) {
      effects.slices.push_back({.buffer = contents, .watch = watch});
      continue;
    }
    const bool written = buffer->last_write > contents->watched;
    const bool by_kernel = is_by_kernel(buffer->last_write_was);
    const Buffer* neighbour = watch.rear.size != 0 ? state_.buffers.live_at(watch.rear.begin) : nullptr;
    // Another thread has freed the next buffer meanwhile, and may have written it first.
    if (neighbour == nullptr && rear_is_next_buffer(watch, *buffer)) watch.rear = {};
    effects.buffers.push_back({.buffer = contents,
                               .watch = watch,
                               .previous = contents->watched,
                               .overwritten = written && !by_kernel,
                               .written_unwatched = written && by_kernel,
                               .mixed = buffer->mixed,
                               .given_to_kernel = buffer->given_to_kernel,
                               .neighbour = neighbour != nullptr ? neighbour->site : SiteId::none});
  }
  return effects;
}

void Tracker::expect(Effects effects) {
  if (effects.buffers.empty()) return;
  for (const BufferEffect& effect : effects.buffers) {
    Contents& contents = *effect.buffer;
    const Watch& watch = effect.watch;
    contents.watched = state_.now;
    if (watch.contents != contents.range()) continue;
    const bool is_read = watch.current || watch.read_before;
    contents.read_alone = is_read && !effects.work_beside ? state_.now : 0;
    contents.read_as = watch.element;
  }
  readings_.expect(std::move(effects));
}

void Tracker::watch_launch(const Call& call, const Stream& stream, const Kernel& kernel, KernelId id) {
  if (call.watches.empty() && !state_.conditions.deep) return;
  const Launch& launch = kernel.launch;
  Effects effects = effects_of(call, stream);
  effects.site = call.site;
  effects.kernel = id;
  effects.caller = launch.caller;
  effects.launch = std::make_shared<facts::NumberedLaunch>(
      facts::NumberedLaunch{call.site, std::string(launch.kernel), state_.kernels.count_launches(id, 0) + 1, false,
                            launch_call(state_, launch)});

  const auto is_watched = [&](const Buffer& buffer) {
    return std::ranges::any_of(call.watches,
                               [&](const Watch& each) { return !each.slice && each.contents == buffer.range(); });
  };
  const auto all_escaped_are_watched = [&] {
    return state_.all_escaped == 0 && state_.escaped.size() < State::escaped_limit &&
           std::ranges::all_of(state_.escaped, [&](Address each) { return is_watched(*state_.buffers.live_at(each)); });
  };
  effects.complete = !kernel.may_write_any && writes_only(kernel, is_watched) &&
                     (!may_follow_pointers(state_, kernel.pointers) || all_escaped_are_watched());
  for (BufferEffect& effect : effects.buffers)
    effect.named = is_named(kernel, *state_.buffers.live_at(effect.watch.buffer));
  if (effects.buffers.empty()) observer_.on_effects(effects);
  expect(std::move(effects));
}

void Tracker::watch_graph(const Call& call, const Stream& stream) {
  if (call.watches.empty()) return;
  Effects effects = effects_of(call, stream);
  effects.launch = std::make_shared<facts::NumberedLaunch>(facts::NumberedLaunch{.site = call.site, .graph = true});
  expect(std::move(effects));
}

void Tracker::watch_copy(const Call& call, const Stream& stream, const Transfer& transfer) {
  if (call.watches.empty() || !call.succeeded() || !transfer.source || transfer.source->buffer == nullptr) return;
  Effects effects = effects_of(call, stream);
  effects.direction = direction_of(*transfer.copy);
  effects.copied_from = transfer.source->span;
  effects.copied_to = transfer.to.span;
  effects.has_gaps = transfer.source->span.size != transfer.bytes();
  expect(std::move(effects));
  if (transfer.to.buffer != nullptr && transfer.to.buffer->element == Element::unknown &&
      !transfer.source->buffer->mixed)
    state_.buffers.edit(*transfer.to.buffer).element = transfer.source->buffer->element;
}

void Tracker::add_change(const Effects& effects, const BufferEffect& effect) {
  Buffer* buffer = state_.buffers.live_at(effect.watch.buffer);
  if (buffer == nullptr || buffer->id != effect.buffer->id || !effect.before || !effect.after) return;
  const auto& before = effect.before->parts;
  const auto& after = effect.after->parts;
  const auto first = std::ranges::mismatch(before, after).in1;
  const auto last = std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first.base();
  if (first >= last) return;
  const Bytes begin = times(static_cast<Bytes>(first - before.begin()), effect.after->part_size);
  const Bytes end = times(static_cast<Bytes>(last - before.begin()), effect.after->part_size);
  histories_.add(*buffer, {.action = Action::changed_by_kernel,
                           .verdict = Verdict::unfinished,
                           .site = effects.site,
                           .stream = raw(effects.epoch.stream),
                           .kernel = effects.kernel,
                           .count = 1,
                           .first = effects.epoch.tick,
                           .last = effects.epoch.tick,
                           .offset = begin,
                           .bytes = std::min(end, buffer->range().size) - std::min(begin, buffer->range().size)});
}

void Tracker::apply(const Readings& readings) {
  const auto judge = [this](Effects& effects) {
    for (const BufferEffect& effect : effects.buffers) add_change(effects, effect);
    observer_.on_effects(effects);
  };
  readings_.receive(readings, state_.streams, FunctionRef<void(Effects&)>(judge));
}

}  // namespace cuaudit::state
