#include "core/rules/provenance/provenance.h"

#include <algorithm>

namespace cuaudit::rules {
namespace {

// The results that have contents: of whole buffers, and then of slices.
std::vector<const BufferResult*> scans_of(const LaunchResult& launch_result) {
  std::vector<const BufferResult*> scans;
  for (const auto* list : {&launch_result.buffers, &launch_result.slices}) {
    for (const BufferResult& each : *list) {
      const bool is_superseded = each.scan.is_blind() && std::ranges::any_of(*list, &BufferResult::from_trace);
      if (each.scan.contents.size != 0 && !is_superseded && !each.scan.whole_pool) scans.push_back(&each);
    }
  }
  return scans;
}

// An input may be read behind the launch, which left it as it was.
const std::optional<Summary>& input_of(const BufferResult& result) {
  return result.scan.slice && result.scan.only_read && result.scan.read_after ? result.after : result.before;
}

// Null unless the launch may have changed it.
const Summary* output_of(const BufferResult& result) {
  const bool written = result.scan.slice ? !result.scan.only_read : result.changed.value_or(false);
  return written && result.after ? &*result.after : nullptr;
}

// Those that a program does not store on purpose. Of an unknown type, those that would be a float's.
std::uint64_t computed_nans(const Summary& summary, Element element) {
  if (!is_floating(element)) return element == Element::unknown ? summary.nans.count : 0;
  return summary.nans.count + summary.from_poison.count + summary.from_redzone.count;
}

std::uint64_t all_nans(const Summary& summary, Element element) {
  return computed_nans(summary, element) + summary.stored_nans;
}

bool is_fault(const OriginPointer& origin) { return origin != nullptr && origin->kind != Origin::Kind::intended; }

// A summary of no known type may not show the NaNs that are there.
bool can_see(const ScanRequest& scan, const OriginPointer& origin) {
  return scan.element != Element::unknown || !is_fault(origin);
}

Origin origin_at(const LaunchResult& launch_result, const BufferResult& result, Origin::Kind kind, Occurrences values) {
  const ScanRequest& scan = result.scan;
  const bool is_whole = scan.contents == result.buffer->range();
  facts::Elements first = result.buffer->elements(scan.element, static_cast<std::int64_t>(values.first), values.count);
  first.in_pool = !is_whole;
  if (scan.slice) first.parts.clear();
  if (const std::optional<state::Region>& region = result.region) {
    first.allocated = region->site;
    first.buffer_size = region->range.size;
    first.offset += static_cast<std::int64_t>(scan.contents.begin - region->range.begin);
    first.in_pool = false;
  }
  return {kind, launch_result.launch, is_whole ? result.buffer->id : BufferId::none, std::move(first),
          launch_result.work_beside};
}

// Takes in what happened between two calls that scanned those bytes.
void note_input(const LaunchResult& launch_result, const BufferResult& result) {
  const std::optional<Summary>& now = input_of(result);
  if (!now) return;
  const ScanRequest& scan = result.scan;
  Lineage& lineage = lineage_of(*result.buffer);
  // An upload may cover only a part, so values are taken for its own only if their number has changed.
  const Summary& last = result.before_overwrite ? *result.before_overwrite : *now;
  const auto update = [&](Origins& origins, Origin::Kind kind, Occurrences computed, std::uint64_t count,
                          std::uint64_t earlier) {
    const OriginPointer known = origins.in(scan.contents);
    if (count == 0) {
      if (can_see(scan, known)) origins.set(scan.contents, nullptr);
    } else if (known == nullptr && computed.count != 0 && is_floating(scan.element) && result.unread &&
               !result.overwritten) {
      Origin origin = origin_at(launch_result, result, kind, computed);
      origin.launch = std::make_shared<facts::NumberedLaunch>(result.unread->facts());
      origin.unread = result.unread;
      origins.set(scan.contents, std::make_shared<Origin>(std::move(origin)));
    } else if (known == nullptr || (result.overwritten && count != earlier)) {
      if (is_floating(scan.element) || now->stored_nans != 0) origins.set(scan.contents, intended_origin());
    }
  };
  update(lineage.nans, Origin::Kind::nan, now->nans, all_nans(*now, scan.element), all_nans(last, scan.element));
  if (is_floating(scan.element))
    update(lineage.infinities, Origin::Kind::infinity, now->infinities, now->infinities.count, last.infinities.count);
}

struct Inputs {
  OriginPointer nans, infinities;
  bool unjudged = false;
  std::optional<state::UnreadLaunch> unread;
};

bool is_read(const LaunchResult& launch_result, const BufferResult& result) {
  if (launch_result.traced == nullptr || !launch_result.traced->trace.whole) return !result.scan.only_written;
  return std::ranges::any_of(launch_result.traced->trace.footprint, [&](const Extent& each) {
    return each.does != AccessKind::write && each.range.overlaps(result.scan.contents);
  });
}

// A trace may have given the type of a buffer's slice.
bool is_typed(const BufferResult& input, std::span<const BufferResult* const> scans) {
  return input.scan.element != Element::unknown || std::ranges::any_of(scans, [&](const BufferResult* each) {
           return each->from_trace && each->scan.element != Element::unknown &&
                  input.scan.contents.covers(each->scan.contents);
         });
}

Inputs inputs_of(const LaunchResult& launch_result, std::span<const BufferResult* const> scans) {
  Inputs inputs;
  const auto take = [](OriginPointer& found, OriginPointer origin) {
    if (!is_fault(found) && origin != nullptr) found = std::move(origin);
  };
  for (const BufferResult* result : scans) {
    if (result->unread && result->unread->writes && result->scan.current) inputs.unread = result->unread;
    if (result->after && result->after->stored_nans != 0 && is_floating(result->scan.element))
      take(inputs.nans, intended_origin());
    if (!is_read(launch_result, *result)) continue;
    const Lineage& lineage = lineage_of(*result->buffer);
    take(inputs.nans, lineage.nans.in(result->scan.contents));
    take(inputs.infinities, lineage.infinities.in(result->scan.contents));
    inputs.unjudged |= !input_of(*result) || !is_typed(*result, scans);
  }
  return inputs;
}

bool holds_redzone_values(const Summary& summary, const BufferResult& result) {
  // Random integers equal a redzone about once in 2 GiB.
  return summary.from_redzone.count > (is_floating(result.scan.element) ? 0 : result.scan.contents.size >> 20U);
}

// Of values that no input of the launch held.
OriginPointer new_origin(const LaunchResult& launch_result, const BufferResult& result, const Summary& after,
                         const Inputs& inputs) {
  using Kind = Origin::Kind;
  if (holds_redzone_values(after, result) && result.before && result.before->from_redzone.count == 0)
    return std::make_shared<Origin>(origin_at(launch_result, result, Kind::redzone, after.from_redzone));
  const Occurrences values = after.nans.count != 0 ? after.nans : after.from_poison;
  if (values.count == 0 || !is_floating(result.scan.element)) return nullptr;

  const auto& traced = launch_result.traced;
  const bool read_poison = traced != nullptr
                               ? std::ranges::any_of(traced->trace.unwritten_reads,
                                                     [](const UnwrittenRead& each) { return !each.first.shared; })
                               : after.from_poison.count != 0;
  Origin origin = origin_at(launch_result, result,
                            read_poison              ? Kind::poison
                            : launch_result.overruns ? Kind::redzone
                                                     : Kind::nan,
                            values);
  if (origin.kind == Kind::nan && is_fault(inputs.infinities)) {
    origin = *inputs.infinities;
    origin.made_nan = launch_result.launch;
  } else {
    origin.traced = traced;
    origin.input_unjudged = inputs.unjudged;
    origin.unread = inputs.unread;
  }
  return std::make_shared<Origin>(std::move(origin));
}

// For an output of no known type, and for any pointer of a launch with no footprint. The mark counts only if a later
// scan finds NaNs there.
void pass_on_unseen(const LaunchResult& launch_result, const BufferResult& result, const Inputs& inputs) {
  Lineage& lineage = lineage_of(*result.buffer);
  const auto mark = [&](Origins& origins, const OriginPointer& origin) {
    if (is_fault(origin) && !is_fault(origins.in(result.scan.contents))) origins.set(result.scan.contents, origin);
  };
  mark(lineage.nans, inputs.nans);
  mark(lineage.infinities, inputs.infinities);
  if (!is_fault(inputs.infinities)) return;
  Origin behind_nans = *inputs.infinities;
  behind_nans.made_nan = launch_result.launch;
  mark(lineage.nans, std::make_shared<Origin>(std::move(behind_nans)));
}

void note_output(const LaunchResult& launch_result, const BufferResult& result, const Summary& after,
                 const Inputs& inputs) {
  const ScanRequest& scan = result.scan;
  Lineage& lineage = lineage_of(*result.buffer);
  const OriginPointer made = inputs.nans == nullptr ? new_origin(launch_result, result, after, inputs) : nullptr;
  if (made != nullptr) lineage.new_origin = made;
  // A launch may write only a part of a whole buffer, and leave the older values in the rest.
  const auto update = [&](Origins& origins, std::uint64_t count, const OriginPointer& source) {
    const OriginPointer known = origins.in(scan.contents);
    if (count == 0) {
      if (scan.slice || (!launch_result.work_beside && can_see(scan, known))) origins.set(scan.contents, nullptr);
    } else if (scan.slice || !is_fault(known)) {
      if (source != nullptr || is_floating(scan.element))
        origins.set(scan.contents, source != nullptr ? source : intended_origin());
    }
  };
  update(lineage.nans, all_nans(after, scan.element), inputs.nans != nullptr ? inputs.nans : made);
  if (scan.element == Element::unknown) pass_on_unseen(launch_result, result, inputs);
  if (!is_floating(scan.element)) return;
  OriginPointer infinities = inputs.infinities;
  if (infinities == nullptr && after.infinities.count != 0) {
    Origin origin = origin_at(launch_result, result, Origin::Kind::infinity, after.infinities);
    origin.input_unjudged = inputs.unjudged;
    origin.unread = inputs.unread;
    infinities = std::make_shared<Origin>(std::move(origin));
  }
  update(lineage.infinities, after.infinities.count, infinities);
}

}  // namespace

void update_lineage(const LaunchResult& launch_result) {
  const std::vector<const BufferResult*> scans = scans_of(launch_result);
  for (const BufferResult& result : launch_result.buffers) lineage_of(*result.buffer).new_origin.reset();
  for (const BufferResult* result : scans) note_input(launch_result, *result);
  if (launch_result.launch != nullptr) {
    const Inputs inputs = inputs_of(launch_result, scans);
    for (const BufferResult* result : scans) {
      if (const Summary* after = output_of(*result)) note_output(launch_result, *result, *after, inputs);
      if (result->scan.is_blind()) pass_on_unseen(launch_result, *result, inputs);
    }
  }
  if (launch_result.direction != Direction::on_device || launch_result.buffers.size() != 2) return;
  Lineage& to = lineage_of(*launch_result.buffers.front().buffer);
  const Lineage& from = lineage_of(*launch_result.buffers.back().buffer);
  to.nans.copy(from.nans, launch_result.copied_from, launch_result.copied_to);
  to.infinities.copy(from.infinities, launch_result.copied_from, launch_result.copied_to);
}

bool passes_on_poison(const LaunchResult& launch_result) {
  return std::ranges::any_of(scans_of(launch_result), [](const BufferResult* result) {
    const OriginPointer origin = lineage_of(*result->buffer).nans.in(result->scan.contents);
    return output_of(*result) != nullptr && origin != nullptr && origin->kind == Origin::Kind::poison;
  });
}

std::vector<Arrival> nans_reaching_host(const LaunchResult& launch_result) {
  std::vector<Arrival> arrivals;
  const bool download = launch_result.direction == Direction::download;
  for (const BufferResult* result : scans_of(launch_result)) {
    const Contents& buffer = *result->buffer;
    const ScanRequest& scan = result->scan;
    const OriginPointer origin = lineage_of(buffer).nans.in(scan.contents);
    if (!is_fault(origin)) continue;
    std::uint64_t count = 0;
    if (download && result->before) {
      count = computed_nans(*result->before, scan.element);
    } else if (download && buffer.summary && !result->overwritten) {
      // The download itself could not be read.
      count = scan.contents.contains(scan.buffer + buffer.summary->nans.first) ? buffer.summary->nans.count : 0;
    } else if (const Summary* after = output_of(*result);
               after != nullptr && buffer.allocation.kind == AllocationKind::managed) {
      count = computed_nans(*after, scan.element);
    }
    if (count != 0) arrivals.push_back({origin, count, download ? launch_result.site : SiteId::none});
  }
  return arrivals;
}

}  // namespace cuaudit::rules
