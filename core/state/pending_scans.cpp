#include "core/state/pending_scans.h"

#include <algorithm>
#include <utility>

namespace cuaudit::state {
namespace {

const ScanResult* find(const std::vector<ScanResult>& scan_results, std::size_t scan, bool after) {
  const auto found = std::ranges::find_if(
      scan_results, [&](const ScanResult& each) { return each.scan == scan && each.after == after; });
  return found != scan_results.end() ? &*found : nullptr;
}

facts::Elements elements_in(const BufferResult& buffer_result, Range range, const Zone& zone) {
  const Element element = buffer_result.scan.element;
  const Bytes width = width_of(element);
  const std::uint64_t first = raw(range.begin + zone.begin) / width * width;
  facts::Elements found =
      buffer_result.buffer->elements(element, static_cast<std::int64_t>(first - raw(buffer_result.scan.buffer)),
                                     (raw(range.begin + zone.end) - first + width - 1) / width);
  if (element != Element::unknown) found.bits = zone.value >> 8 * (first % 8) & UINT64_MAX >> (64 - 8 * width);
  return found;
}

// The buffer's summary is still the earlier one.
void note_change(const LaunchResult& launch_result, BufferResult& buffer_result) {
  if (buffer_result.overwritten) buffer_result.before_overwrite = buffer_result.buffer->summary;
  if (launch_result.launch == nullptr) return;
  if (buffer_result.before && buffer_result.after)
    buffer_result.changed = buffer_result.before->parts != buffer_result.after->parts;
}

bool is_new_damage(const Zone& zone, std::optional<Digest>& known) {
  return std::exchange(known, zone.digest) != zone.digest && zone.end != 0;
}

}  // namespace

void PendingScans::expect(LaunchResult launch_result) {
  expected_.emplace(launch_result.epoch.tick, std::move(launch_result));
}

LaunchResult* PendingScans::find_expected(Tick call) {
  const auto found = expected_.find(call);
  return found != expected_.end() ? &found->second : nullptr;
}

void PendingScans::find_damage(BufferResult& buffer_result, const ScanResult& scan_result, const ScanResult* before) {
  const ScanRequest& scan = buffer_result.scan;
  Contents& buffer = *buffer_result.buffer;
  if (scan.rear.size == 0) return;
  if (!buffer.allocation.has_redzone) {
    if (before != nullptr && before->rear.digest != scan_result.rear.digest)
      buffer_result.damage.push_back(
          {buffer.elements(scan.element, static_cast<std::int64_t>(buffer.range().size), 0)});
    return;
  }
  // Damage to the end of the rear redzone alone came from the other side.
  const bool to_the_end = scan_result.rear.end + 8 > scan.rear.size;
  if (is_new_damage(scan_result.rear, buffer.rear) && (!to_the_end || scan_result.rear.begin < scan.rear.size / 2)) {
    buffer_result.damage.push_back({elements_in(buffer_result, scan.rear, scan_result.rear), !scan_result.after});
    if (to_the_end) overrun_redzones_.insert(scan.rear.end());
  }
  if (scan.front.size != 0 && is_new_damage(scan_result.front, buffer.front) && scan_result.after &&
      !overrun_redzones_.contains(scan.front.begin)) {
    buffer_result.damage.push_back({elements_in(buffer_result, scan.front, scan_result.front)});
  }
}

void PendingScans::apply(LaunchResult& launch_result, const std::vector<ScanResult>& scan_results) {
  // In order of address, so that an overrun is known before the redzone in front of the next buffer is judged.
  std::vector<std::pair<Address, std::size_t>> order;
  for (std::size_t i = 0; i < launch_result.buffers.size(); i++)
    order.emplace_back(launch_result.buffers[i].scan.buffer, i);
  std::ranges::sort(order);
  for (const auto& [address, index] : order) {
    BufferResult& buffer_result = launch_result.buffers[index];
    Contents& buffer = *buffer_result.buffer;
    const ScanResult* before = find(scan_results, index, false);
    const ScanResult* after = find(scan_results, index, true);
    if (before != nullptr) buffer_result.before = before->contents;
    if (before == nullptr && buffer_result.scan.current) buffer_result.before = buffer.summary;
    if (after != nullptr) buffer_result.after = after->contents;
    note_change(launch_result, buffer_result);
    if (buffer_result.scan.read_before && buffer_result.scan.contents == buffer.range())
      buffer.summary = buffer_result.before;
    if (buffer_result.scan.read_after) buffer.summary = buffer_result.after;
    if (before != nullptr) find_damage(buffer_result, *before, nullptr);
    if (after != nullptr) find_damage(buffer_result, *after, before);
    buffer.applied = launch_result.epoch.tick;
  }
  for (std::size_t i = 0; i < launch_result.slices.size(); i++) {
    if (const ScanResult* before = find(scan_results, launch_result.buffers.size() + i, false))
      launch_result.slices[i].before = before->contents;
    if (const ScanResult* after = find(scan_results, launch_result.buffers.size() + i, true))
      launch_result.slices[i].after = after->contents;
  }
}

void PendingScans::receive(const ScanResults& scan_results, const Streams& streams,
                           FunctionRef<void(LaunchResult&)> known) {
  bool any_applied = false;
  if (expected_.contains(scan_results.of_call)) early_[scan_results.of_call] = scan_results.scan_results;
  for (auto next = early_.lower_bound(scan_results.of_call); next != early_.end();) {
    const auto is_due = [](const BufferResult& each) { return each.buffer->applied == each.previous; };
    if (!std::ranges::all_of(expected_.at(next->first).buffers, is_due)) {
      if (!any_applied) break;
      ++next;
      continue;
    }
    LaunchResult launch_result = std::move(expected_.extract(next->first).mapped());
    // The scan behind a launch is deferred, and so can follow later work of other streams.
    launch_result.work_beside = launch_result.work_beside || streams.forgot_work_after(launch_result.epoch) ||
                                streams.queued_beside(Queued::work, launch_result.epoch, launch_result.device);
    apply(launch_result, next->second);
    known(launch_result);
    any_applied = true;
    next = early_.erase(next);
  }
}

}  // namespace cuaudit::state
