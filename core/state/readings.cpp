#include "core/state/readings.h"

#include <algorithm>
#include <utility>

namespace cuaudit::state {
namespace {

const Reading* find(const std::vector<Reading>& readings, std::size_t watch, bool after) {
  const auto found =
      std::ranges::find_if(readings, [&](const Reading& each) { return each.watch == watch && each.after == after; });
  return found != readings.end() ? &*found : nullptr;
}

facts::Elements elements_in(const BufferEffect& effect, Range range, const Zone& zone) {
  const Element element = effect.watch.element;
  const Bytes width = width_of(element);
  const std::uint64_t first = raw(range.begin + zone.begin) / width * width;
  facts::Elements found = effect.buffer->elements(element, static_cast<std::int64_t>(first - raw(effect.watch.buffer)),
                                                  (raw(range.begin + zone.end) - first + width - 1) / width);
  if (element != Element::unknown) found.bits = zone.value >> 8 * (first % 8) & UINT64_MAX >> (64 - 8 * width);
  return found;
}

// The buffer's summary is still the earlier one.
void note_change(const Effects& effects, BufferEffect& effect) {
  Contents& buffer = *effect.buffer;
  if (effect.overwritten) effect.before_overwrite = buffer.summary;
  if (effect.overwritten || effect.written_unwatched) buffer.holds_kernel_result = effect.written_unwatched;
  effect.held_kernel_result = buffer.holds_kernel_result;
  effect.was_fresh = effect.before && effect.watch.contents == buffer.range() && effect.before->is_fresh();
  if (effects.launch == nullptr) return;
  if (effect.before && effect.after) effect.changed = effect.before->parts != effect.after->parts;
  buffer.holds_kernel_result |= effect.watch.read_after && effect.changed.value_or(true);
}

bool is_new_damage(const Zone& zone, std::optional<Digest>& known) {
  return std::exchange(known, zone.digest) != zone.digest && zone.end != 0;
}

}  // namespace

void PendingReadings::expect(Effects effects) { expected_.emplace(effects.epoch.tick, std::move(effects)); }

void PendingReadings::find_damage(BufferEffect& effect, const Reading& reading, const Reading* before) {
  const Watch& watch = effect.watch;
  Contents& buffer = *effect.buffer;
  if (watch.rear.size == 0) return;
  if (!buffer.allocation.guarded) {
    if (before != nullptr && before->rear.digest != reading.rear.digest)
      effect.damage.push_back({buffer.elements(watch.element, static_cast<std::int64_t>(buffer.range().size), 0)});
    return;
  }
  // Damage to the end of the rear guard alone came from the other side.
  const bool to_the_end = reading.rear.end + 8 > watch.rear.size;
  if (is_new_damage(reading.rear, buffer.rear) && (!to_the_end || reading.rear.begin < watch.rear.size / 2)) {
    effect.damage.push_back({elements_in(effect, watch.rear, reading.rear), !reading.after});
    if (to_the_end) overrun_guards_.insert(watch.rear.end());
  }
  if (watch.front.size != 0 && is_new_damage(reading.front, buffer.front) && reading.after &&
      !overrun_guards_.contains(watch.front.begin)) {
    effect.damage.push_back({elements_in(effect, watch.front, reading.front)});
  }
}

void PendingReadings::apply(Effects& effects, const std::vector<Reading>& readings) {
  // In order of address, so that an overrun is known before the guard in front of the next buffer is judged.
  std::vector<std::pair<Address, std::size_t>> order;
  for (std::size_t i = 0; i < effects.buffers.size(); i++) order.emplace_back(effects.buffers[i].watch.buffer, i);
  std::ranges::sort(order);
  for (const auto& [address, index] : order) {
    BufferEffect& effect = effects.buffers[index];
    Contents& buffer = *effect.buffer;
    const Reading* before = find(readings, index, false);
    const Reading* after = find(readings, index, true);
    if (before != nullptr) effect.before = before->contents;
    if (before == nullptr && effect.watch.current) effect.before = buffer.summary;
    if (after != nullptr) effect.after = after->contents;
    note_change(effects, effect);
    if (effect.watch.read_before && effect.watch.contents == buffer.range()) buffer.summary = effect.before;
    if (effect.watch.read_after) buffer.summary = effect.after;
    if (before != nullptr) find_damage(effect, *before, nullptr);
    if (after != nullptr) find_damage(effect, *after, before);
    buffer.applied = effects.epoch.tick;
  }
  for (std::size_t i = 0; i < effects.slices.size(); i++) {
    if (const Reading* before = find(readings, effects.buffers.size() + i, false))
      effects.slices[i].before = before->contents;
    if (const Reading* after = find(readings, effects.buffers.size() + i, true))
      effects.slices[i].after = after->contents;
  }
  if (effects.direction == Direction::on_device && effects.buffers.size() == 2)
    effects.buffers.front().buffer->holds_kernel_result = effects.buffers.back().buffer->holds_kernel_result;
}

void PendingReadings::receive(const Readings& readings, const Streams& streams, FunctionRef<void(Effects&)> known) {
  bool any_applied = false;
  if (expected_.contains(readings.of_call)) early_[readings.of_call] = readings.readings;
  for (auto next = early_.lower_bound(readings.of_call); next != early_.end();) {
    const auto is_due = [](const BufferEffect& each) { return each.buffer->applied == each.previous; };
    if (!std::ranges::all_of(expected_.at(next->first).buffers, is_due)) {
      if (!any_applied) break;
      ++next;
      continue;
    }
    Effects effects = std::move(expected_.extract(next->first).mapped());
    // The reading behind a launch is deferred, and so can follow later work of other streams.
    effects.work_beside = effects.work_beside || streams.forgot_work_after(effects.epoch) ||
                          streams.queued_beside(Queued::work, effects.epoch, effects.device);
    apply(effects, next->second);
    known(effects);
    any_applied = true;
    next = early_.erase(next);
  }
}

}  // namespace cuaudit::state
