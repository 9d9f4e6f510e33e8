#include "core/rules/provenance/provenance.h"

#include <algorithm>

#include "core/rules/provenance/untyped_nans.h"

namespace cuaudit::rules {
namespace {

using OriginPointer = std::shared_ptr<const Origin>;

// Those that a program does not store on purpose.
std::uint64_t computed_nans(const Summary& summary, Element element) {
  return is_floating(element) ? summary.nans.count + summary.from_poison.count + summary.from_redzone.count : 0;
}

// The offsets of the unset bytes that are neither padding nor a border; empty if there are none.
Range suspect_unwritten_range(const Summary& summary, Bytes size, bool short_grid) {
  const Bytes unset = summary.unset.count;
  if (unset == 0) return {};
  if (summary.set_end == 0) return {Address{0}, size};
  if (summary.unset_runs == 1)
    return unset >= shortest_gap || short_grid ? Range{Address{summary.unset.first}, unset} : Range{};
  // Padding leaves runs of one length, and a border leaves as much at the start as at the end.
  const Bytes tail = std::min(size - std::min(size, summary.set_end), unset);
  const Bytes others = (unset - tail) / (summary.unset_runs - 1);
  const bool stands_out = tail >= shortest_gap && tail > 2 * std::max(others, summary.set_begin);
  return stands_out ? Range{Address{summary.set_end}, tail} : Range{};
}

std::uint64_t all_nans(const Summary& summary, Element element) {
  return is_floating(element) ? computed_nans(summary, element) + summary.stored_nans : 0;
}

void keep_or_replace(OriginPointer& origin, std::uint64_t now, bool replaced) {
  if (now == 0) {
    origin.reset();
  } else if (origin == nullptr || replaced) {
    origin = intended_origin();
  }
}

// A fault's values are followed in preference to intended ones.
OriginPointer inherited(const LaunchResult& launch_result, OriginPointer Lineage::*values) {
  OriginPointer found;
  for (const BufferResult& buffer_result : launch_result.buffers) {
    const OriginPointer& origin = lineage_of(*buffer_result.buffer).*values;
    if (origin != nullptr && buffer_result.before && (found == nullptr || found->kind == Origin::Kind::intended))
      found = origin;
  }
  return found;
}

// A buffer that the launch left as it was, and that nothing had filled.
const BufferResult* unset_input(const LaunchResult& launch_result) {
  const auto found = std::ranges::find_if(launch_result.buffers, [](const BufferResult& each) {
    if (!each.before || each.changed.value_or(each.scan.read_after)) return false;
    const bool has_padding = each.buffer->allocation.pitch != 0;
    const bool short_grid = lineage_of(*each.buffer).partial != nullptr && lineage_of(*each.buffer).partial->short_grid;
    return each.before->is_fresh() ||
           (!has_padding && suspect_unwritten_range(*each.before, each.buffer->range().size, short_grid).size != 0);
  });
  return found != launch_result.buffers.end() ? &*found : nullptr;
}

// Whether nearly all that the launch wrote over the poison derives from it.
bool sums_into_poison(const Summary& before, const Summary& after, Element element) {
  if (before.unset.count <= after.unset.count) return false;
  constexpr std::uint64_t fewest_untyped = 16;
  const bool untyped = element == Element::unknown;
  const std::uint64_t written = (before.unset.count - after.unset.count) / (untyped ? 4 : width_of(element));
  const std::uint64_t nans = untyped ? after.nans.count : computed_nans(after, element);
  const bool as_floats = after.marked_nans == 0 && 8 * nans >= 7 * written;
  if (is_floating(element)) return as_floats;
  return written >= (untyped ? fewest_untyped : 1) && before.is_fresh() &&
         (as_floats || 32 * after.from_poison.count >= 31 * written);
}

bool holds_redzone_values(const Summary& summary, const BufferResult& buffer_result) {
  // Random integers equal a redzone about once in 2 GiB.
  return summary.from_redzone.count >
         (is_floating(buffer_result.scan.element) ? 0 : buffer_result.buffer->range().size >> 20U);
}

Origin origin_at(const LaunchResult& launch_result, const BufferResult& buffer_result, Origin::Kind kind,
                 Occurrences values) {
  return {
      kind, launch_result.launch, buffer_result.buffer->id,
      buffer_result.buffer->elements(buffer_result.scan.element, static_cast<std::int64_t>(values.first), values.count),
      launch_result.work_beside};
}

// Of values that no buffer of the launch held before it.
OriginPointer new_origin(const LaunchResult& launch_result, const BufferResult& buffer_result, const Summary& before,
                         const Summary& after, const OriginPointer& infinities) {
  const Element element = buffer_result.scan.element;
  if (holds_redzone_values(after, buffer_result) && before.from_redzone.count == 0)
    return std::make_shared<Origin>(origin_at(launch_result, buffer_result, Origin::Kind::redzone, after.from_redzone));
  if (after.nans.count + after.from_poison.count == 0) return nullptr;

  const Occurrences values = after.from_poison.count != 0 ? after.from_poison : after.nans;
  const BufferResult* input = unset_input(launch_result);
  const bool own_poison = sums_into_poison(before, after, element);
  if (!is_floating(element) && !own_poison) return nullptr;
  if (input != nullptr || own_poison || after.from_poison.count != 0) {
    Origin origin = origin_at(launch_result, buffer_result, Origin::Kind::poison, values);
    const Contents& holder = *(input != nullptr ? input : &buffer_result)->buffer;
    origin.unset_buffer = holder.id;
    origin.unset_range = holder.range();
    if (input != nullptr && input->before) {
      const Occurrences unset = input->before->unset;
      const Element type = input->scan.element;
      origin.input =
          input->buffer->elements(type, static_cast<std::int64_t>(unset.first), unset.count / width_of(type));
      origin.partial = lineage_of(*input->buffer).partial;
    }
    return std::make_shared<Origin>(std::move(origin));
  }
  if (infinities == nullptr || infinities->kind == Origin::Kind::intended)
    return std::make_shared<Origin>(origin_at(launch_result, buffer_result, Origin::Kind::nan, values));
  Origin origin = *infinities;
  origin.made_nan = launch_result.launch;
  return std::make_shared<Origin>(std::move(origin));
}

bool is_count_of(const BufferResult& buffer_result, Bytes written) {
  constexpr Bytes largest_counter = 64;
  constexpr Bytes largest_record = 64;
  if (!buffer_result.after || !buffer_result.changed.value_or(false) || is_floating(buffer_result.scan.element) ||
      buffer_result.buffer->range().size > largest_counter) {
    return false;
  }
  const auto count = static_cast<std::uint32_t>(buffer_result.after->first_word);
  return count != 0 && written % count == 0 && written / count <= largest_record;
}

std::shared_ptr<const PartialWriter> partial_write(const LaunchResult& launch_result, const BufferResult& buffer_result,
                                                   const Summary& after) {
  const Contents& buffer = *buffer_result.buffer;
  const Element element = buffer_result.scan.element;
  const facts::LaunchCall& call = launch_result.launch->call;
  const Bytes width = element == Element::unknown ? 4 : width_of(element);
  const Bytes written = buffer.range().size - after.unset.count;
  const std::uint64_t threads = times(call.grid.volume(), call.block.volume());
  const bool short_grid = !launch_result.launch->graph && threads > 1 && written / width == threads;
  const bool compacts = std::ranges::any_of(launch_result.buffers, [&](const BufferResult& each) {
    return &each != &buffer_result && is_count_of(each, written);
  });
  return std::make_shared<PartialWriter>(PartialWriter{
      .launch = launch_result.launch,
      .buffer = buffer.id,
      .range = buffer.range(),
      .unwritten =
          buffer.elements(element, static_cast<std::int64_t>(after.unset.first), after.unset.count / width_of(element)),
      .short_grid = short_grid,
      .compacts = compacts && !short_grid});
}

// Atomic sums of doubles leave a NaN as it is. A new buffer with far fewer elements than threads is likely to be one.
void note_unseen_sums(const LaunchResult& launch_result, BufferResult& buffer_result) {
  const facts::LaunchCall& call = launch_result.launch->call;
  const Contents& buffer = *buffer_result.buffer;
  const std::uint64_t length = buffer.range().size / sizeof(double);
  if (buffer_result.scan.element != Element::float64 || !buffer_result.named || !buffer_result.was_fresh ||
      buffer_result.changed.value_or(true) || 2 * length > times(call.grid.volume(), call.block.volume())) {
    return;
  }
  buffer_result.changed.reset();
  Origin origin = origin_at(launch_result, buffer_result, Origin::Kind::poison, {length});
  origin.unchanged = true;
  origin.unset_buffer = buffer.id;
  origin.unset_range = buffer.range();
  lineage_of(buffer).unseen_sums = std::make_shared<Origin>(std::move(origin));
}

// Null unless the download fetches a buffer that is still as those sums left it.
const Origin* downloaded_sums(const LaunchResult& launch_result) {
  if (launch_result.direction != Direction::download || launch_result.buffers.empty()) return nullptr;
  const BufferResult& source = launch_result.buffers.back();
  return source.was_fresh ? lineage_of(*source.buffer).unseen_sums.get() : nullptr;
}

void trace_launch(LaunchResult& launch_result) {
  const bool stores_nans = std::ranges::any_of(launch_result.buffers, [](const BufferResult& each) {
    return is_floating(each.scan.element) && each.after && each.after->stored_nans != 0;
  });
  OriginPointer nans = inherited(launch_result, &Lineage::nans);
  const OriginPointer untyped = untyped_input_nans(launch_result);
  // An integer in untyped memory can look like a NaN, so only one that was followed there excuses a typed output.
  if (untyped != nullptr &&
      (untyped->kind != Origin::Kind::intended || (nans == nullptr && !launch_result.slices.empty())))
    nans = untyped;
  const OriginPointer infinities = inherited(launch_result, &Lineage::infinities);
  for (BufferResult& buffer_result : launch_result.buffers) {
    const Contents& buffer = *buffer_result.buffer;
    if (!buffer_result.before || !buffer_result.after || !buffer_result.changed.value_or(false)) continue;
    const Summary& before = *buffer_result.before;
    const Summary& after = *buffer_result.after;
    const Element element = buffer_result.scan.element;

    if (after.unset.count < before.unset.count)
      lineage_of(buffer).partial =
          after.unset.count != 0 ? partial_write(launch_result, buffer_result, after) : nullptr;
    if (nans == nullptr && !stores_nans)
      lineage_of(*buffer_result.buffer).new_origin =
          new_origin(launch_result, buffer_result, before, after, infinities);
    if (all_nans(after, element) == 0) {
      if (!launch_result.work_beside) lineage_of(buffer).nans.reset();
    } else if (lineage_of(buffer).nans == nullptr || lineage_of(buffer).nans->kind == Origin::Kind::intended) {
      lineage_of(buffer).nans = nans != nullptr ? nans
                                : lineage_of(*buffer_result.buffer).new_origin != nullptr
                                    ? lineage_of(*buffer_result.buffer).new_origin
                                    : intended_origin();
    }
    if (after.infinities.count == 0) {
      if (!launch_result.work_beside) lineage_of(buffer).infinities.reset();
    } else if (lineage_of(buffer).infinities == nullptr) {
      lineage_of(buffer).infinities =
          infinities != nullptr ? infinities
                                : std::make_shared<Origin>(origin_at(launch_result, buffer_result,
                                                                     Origin::Kind::infinity, after.infinities));
    }
  }
  trace_untyped_launch(launch_result, nans != nullptr ? nans : stores_nans ? intended_origin() : untyped);
}

// Takes in what happened to the buffer between two calls that scanned it.
void note_before(const BufferResult& buffer_result) {
  const Contents& buffer = *buffer_result.buffer;
  lineage_of(buffer).new_origin.reset();
  if (!buffer_result.before || buffer_result.scan.contents != buffer.range()) return;
  const Summary& now = *buffer_result.before;
  const Element element = buffer_result.scan.element;
  if (lineage_of(buffer).nans == nullptr && is_floating(element) && now.nans.count != 0 && !buffer_result.overwritten)
    lineage_of(buffer).nans = origin_of_nan_at(buffer, buffer.range().begin + now.nans.first);
  // An upload may cover only a part, so values are taken for its own only if their number has changed.
  const Summary& last = buffer_result.before_overwrite ? *buffer_result.before_overwrite : now;
  keep_or_replace(lineage_of(buffer).nans, all_nans(now, element),
                  buffer_result.overwritten && all_nans(last, element) != all_nans(now, element));
  keep_or_replace(lineage_of(buffer).infinities, now.infinities.count,
                  buffer_result.overwritten && last.infinities.count != now.infinities.count);
  if (now.unset.count == 0) lineage_of(buffer).partial.reset();
}

}  // namespace

void trace(LaunchResult& launch_result) {
  std::ranges::for_each(launch_result.buffers, note_before);
  if (launch_result.launch != nullptr) {
    trace_launch(launch_result);
    for (BufferResult& buffer_result : launch_result.buffers) note_unseen_sums(launch_result, buffer_result);
  }
  if (launch_result.direction != Direction::on_device || launch_result.buffers.size() != 2) return;
  trace_untyped_copy(launch_result);
  const Contents& to = *launch_result.buffers.front().buffer;
  const Contents& from = *launch_result.buffers.back().buffer;
  if (lineage_of(from).nans != nullptr) lineage_of(to).nans = lineage_of(from).nans;
  if (lineage_of(from).infinities != nullptr) lineage_of(to).infinities = lineage_of(from).infinities;
}

std::vector<Arrival> nans_reaching_host(const LaunchResult& launch_result) {
  if (const Origin* sums = downloaded_sums(launch_result)) return {{sums, sums->first.count, launch_result.site}};
  std::vector<Arrival> arrivals;
  for (const BufferResult& buffer_result : launch_result.buffers) {
    const Contents& buffer = *buffer_result.buffer;
    const ScanRequest& scan = buffer_result.scan;
    const bool download = launch_result.direction == Direction::download;
    if (download && scan.element == Element::unknown && buffer_result.before && buffer_result.before->nans.count != 0) {
      const OriginPointer origin = origin_of_nan_at(buffer, scan.contents.begin + buffer_result.before->nans.first);
      if (origin != nullptr && origin->kind != Origin::Kind::intended)
        arrivals.push_back({origin.get(), buffer_result.before->nans.count, launch_result.site});
      continue;
    }
    if (lineage_of(buffer).nans == nullptr || lineage_of(buffer).nans->kind == Origin::Kind::intended) continue;
    std::uint64_t count = 0;
    if (download && buffer_result.before) {
      count = computed_nans(*buffer_result.before, scan.element);
    } else if (download && buffer.summary && !buffer_result.overwritten) {
      // The download itself could not be read.
      count = scan.contents.contains(scan.buffer + buffer.summary->nans.first) ? buffer.summary->nans.count : 0;
    } else if (buffer.allocation.kind == AllocationKind::managed && buffer_result.after &&
               buffer_result.changed.value_or(false)) {
      count = computed_nans(*buffer_result.after, scan.element);
    }
    if (count != 0)
      arrivals.push_back({lineage_of(buffer).nans.get(), count, download ? launch_result.site : SiteId::none});
  }
  return arrivals;
}

Range unwritten_download(const LaunchResult& launch_result) {
  if (launch_result.direction != Direction::download || launch_result.buffers.empty() ||
      downloaded_sums(launch_result) != nullptr)
    return {};
  const BufferResult& source = launch_result.buffers.back();
  const PartialWriter* partial = lineage_of(*source.buffer).partial.get();
  if (!source.before || (partial != nullptr && partial->compacts)) return {};
  const bool has_padding = launch_result.has_gaps || source.mixed || source.buffer->allocation.pitch != 0;
  if (has_padding && !source.before->is_fresh()) return {};
  const Range span = source.scan.contents;
  const Range unwritten_range =
      suspect_unwritten_range(*source.before, span.size, partial != nullptr && partial->short_grid);
  return {span.begin + raw(unwritten_range.begin), unwritten_range.size};
}

}  // namespace cuaudit::rules
