#include "core/journal/version_1_log.h"

#include <algorithm>

#include "core/journal/codec.h"

namespace cuaudit::journal {
namespace {

// The longest run of `range` that lies in none of `written`.
Range longest_unwritten(Range range, std::vector<Range> written) {
  written.push_back({range.end(), 0});
  std::ranges::sort(written, {}, &Range::begin);
  Range longest{range.begin, 0};
  Address at = range.begin;
  for (const Range& each : written) {
    const Address end = std::min(each.begin, range.end());
    if (end > at && end - at > longest.size) longest = {at, end - at};
    at = std::max(at, each.end());
  }
  return longest;
}

}  // namespace

SnapshotMigration::Buffer* SnapshotMigration::buffer_at(Address address) {
  const auto next = buffers_.upper_bound(address);
  return next != buffers_.begin() && std::prev(next)->second.range.contains(address) ? &std::prev(next)->second
                                                                                     : nullptr;
}

void SnapshotMigration::note_write(Range range) {
  Buffer* buffer = buffer_at(range.begin);
  if (buffer == nullptr) return;
  std::erase_if(buffer->written, [&](Range each) { return range.covers(each); });
  buffer->written.push_back(range);
  buffer->version++;
}

// A second part that never changes keeps the rules from concluding that a kernel wrote the whole buffer.
void SnapshotMigration::add_snapshots(Call& call, const SnapshotFields::OfLaunch& stored, ScanResults& scan_results) {
  if (!stored.effects) {
    for (const auto& [address, buffer] : buffers_) note_write(buffer.range);
    return;
  }
  for (const SnapshotFields::Change& change : *stored.effects) {
    const Buffer* buffer = buffer_at(change.buffer);
    if (buffer == nullptr) continue;
    const auto read = [&](bool after) {
      const Bytes size = buffer->range.size;
      scan_results.scan_results.push_back({static_cast<std::uint16_t>(call.scans.size()), after,
                                           Summary{.parts = {buffer->version, 0},
                                                   .part_size = size,
                                                   .unset = {buffer->written.empty() ? size : 0},
                                                   .set_end = buffer->written.empty() ? 0 : size}});
    };
    read(false);
    for (const Range range : change.changed) note_write(range);
    read(true);
    call.scans.push_back(
        {.buffer = buffer->range.begin, .contents = buffer->range, .read_before = true, .read_after = true});
  }
}

void SnapshotMigration::add_download(Call& call, const Copy& copy, ScanResults& scan_results) {
  const Range span = copy.from.span(copy.shape);
  const Buffer* buffer = buffer_at(span.begin);
  if (buffer == nullptr || !buffer->range.covers(span) || copy.from.pointer.memory != Memory::device) return;
  const Range unwritten = longest_unwritten(span, buffer->written);
  call.scans.push_back({.buffer = buffer->range.begin, .contents = span, .read_before = true});
  scan_results.scan_results.push_back({.contents = Summary{.unset = {unwritten.size, unwritten.begin - span.begin},
                                                           .unset_runs = 1,
                                                           .set_end = unwritten == span ? 0 : span.size}});
}

void SnapshotMigration::take_call(Call& call, const SnapshotFields::OfLaunch& stored) {
  ScanResults scan_results{++calls_};
  if (auto* allocation = std::get_if<Allocate>(&call.operation); allocation != nullptr && call.succeeded()) {
    buffers_.erase(buffers_.lower_bound(allocation->range.begin), buffers_.lower_bound(allocation->range.end()));
    allocation->poisoned = allocation->kind == AllocationKind::device || allocation->kind == AllocationKind::pooled;
    buffers_[allocation->range.begin] = {allocation->range};
    if (!allocation->poisoned) note_write(allocation->range);
  } else if (const auto* copy = std::get_if<Copy>(&call.operation); copy != nullptr && call.succeeded()) {
    if (direction_of(*copy) == Direction::download) add_download(call, *copy, scan_results);
    note_write(copy->to.span(copy->shape));
  } else if (const auto* fill = std::get_if<Fill>(&call.operation); fill != nullptr && call.succeeded()) {
    note_write(fill->to.span(fill->shape));
  } else if (is_any<Launch, GraphLaunch, CopyBatch, Export>(call.operation) && call.succeeded()) {
    add_snapshots(call, stored, scan_results);
  }

  // A launch that was waited for is one that blocks.
  Conditions blocking = conditions_;
  blocking.launch_blocking = true;
  if (stored.outcome) emit_(blocking);
  if (stored.outcome && is_sticky(*stored.outcome)) call.status = *stored.outcome;
  emit_(call);
  if (stored.outcome) emit_(conditions_);
  if (!call.scans.empty()) emit_(scan_results);
}

void SnapshotMigration::take(Event event, std::string_view line) {
  if (auto* conditions = std::get_if<Conditions>(&event)) {
    conditions->deep = decode<SnapshotFields>(line).snapshots;
    conditions_ = *conditions;
  }
  auto* call = std::get_if<Call>(&event);
  if (call == nullptr || !conditions_.deep) return emit_(event);
  take_call(*call, decode<SnapshotFields>(line).operation);
}

}  // namespace cuaudit::journal
