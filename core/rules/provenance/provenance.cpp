#include "core/rules/provenance/provenance.h"

#include <algorithm>

#include "core/rules/provenance/untyped_nans.h"

namespace cuaudit::rules {
namespace {

using OriginPointer = std::shared_ptr<const Origin>;

// Those that a program does not store on purpose.
std::uint64_t computed_nans(const Summary& summary, Element element) {
  return is_floating(element) ? summary.nans.count + summary.from_fill.count + summary.from_guard.count : 0;
}

// The offsets of the unset bytes that are neither padding nor a border; empty if there are none.
Range suspect_gap(const Summary& summary, Bytes size, bool short_grid) {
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
OriginPointer inherited(const Effects& effects, OriginPointer Lineage::*values) {
  OriginPointer found;
  for (const BufferEffect& effect : effects.buffers) {
    const OriginPointer& origin = lineage_of(*effect.buffer).*values;
    if (origin != nullptr && effect.before && (found == nullptr || found->kind == Origin::Kind::intended))
      found = origin;
  }
  return found;
}

// A buffer that the launch left as it was, and that nothing had filled.
const BufferEffect* unset_input(const Effects& effects) {
  const auto found = std::ranges::find_if(effects.buffers, [](const BufferEffect& each) {
    if (!each.before || each.changed.value_or(each.watch.read_after)) return false;
    const bool has_padding = each.buffer->allocation.pitch != 0;
    const bool short_grid = lineage_of(*each.buffer).partial != nullptr && lineage_of(*each.buffer).partial->short_grid;
    return each.before->is_fresh() ||
           (!has_padding && suspect_gap(*each.before, each.buffer->range().size, short_grid).size != 0);
  });
  return found != effects.buffers.end() ? &*found : nullptr;
}

// Whether nearly all that the launch wrote over the fill derives from it.
bool sums_into_fill(const Summary& before, const Summary& after, Element element) {
  if (before.unset.count <= after.unset.count) return false;
  constexpr std::uint64_t fewest_untyped = 16;
  const bool untyped = element == Element::unknown;
  const std::uint64_t written = (before.unset.count - after.unset.count) / (untyped ? 4 : width_of(element));
  const std::uint64_t nans = untyped ? after.nans.count : computed_nans(after, element);
  const bool as_floats = after.marked_nans == 0 && 8 * nans >= 7 * written;
  if (is_floating(element)) return as_floats;
  return written >= (untyped ? fewest_untyped : 1) && before.is_fresh() &&
         (as_floats || 32 * after.from_fill.count >= 31 * written);
}

bool holds_guard_values(const Summary& summary, const BufferEffect& effect) {
  // Random integers equal a guard about once in 2 GiB.
  return summary.from_guard.count > (is_floating(effect.watch.element) ? 0 : effect.buffer->range().size >> 20U);
}

Origin origin_at(const Effects& effects, const BufferEffect& effect, Origin::Kind kind, Occurrences values) {
  return {kind, effects.launch, effect.buffer->id,
          effect.buffer->elements(effect.watch.element, static_cast<std::int64_t>(values.first), values.count),
          effects.work_beside};
}

// Of values that no buffer of the launch held before it.
OriginPointer new_origin(const Effects& effects, const BufferEffect& effect, const Summary& before,
                         const Summary& after, const OriginPointer& infinities) {
  const Element element = effect.watch.element;
  if (holds_guard_values(after, effect) && before.from_guard.count == 0)
    return std::make_shared<Origin>(origin_at(effects, effect, Origin::Kind::guard, after.from_guard));
  if (after.nans.count + after.from_fill.count == 0) return nullptr;

  const Occurrences values = after.from_fill.count != 0 ? after.from_fill : after.nans;
  const BufferEffect* input = unset_input(effects);
  const bool own_fill = sums_into_fill(before, after, element);
  if (!is_floating(element) && !own_fill) return nullptr;
  if (input != nullptr || own_fill || after.from_fill.count != 0) {
    Origin origin = origin_at(effects, effect, Origin::Kind::fill, values);
    const Contents& holder = *(input != nullptr ? input : &effect)->buffer;
    origin.unset_buffer = holder.id;
    origin.unset_range = holder.range();
    if (input != nullptr && input->before) {
      const Occurrences unset = input->before->unset;
      const Element type = input->watch.element;
      origin.input =
          input->buffer->elements(type, static_cast<std::int64_t>(unset.first), unset.count / width_of(type));
      origin.partial = lineage_of(*input->buffer).partial;
    }
    return std::make_shared<Origin>(std::move(origin));
  }
  if (infinities == nullptr || infinities->kind == Origin::Kind::intended)
    return std::make_shared<Origin>(origin_at(effects, effect, Origin::Kind::nan, values));
  Origin origin = *infinities;
  origin.made_nan = effects.launch;
  return std::make_shared<Origin>(std::move(origin));
}

bool is_count_of(const BufferEffect& effect, Bytes written) {
  constexpr Bytes largest_counter = 64;
  constexpr Bytes largest_record = 64;
  if (!effect.after || !effect.changed.value_or(false) || is_floating(effect.watch.element) ||
      effect.buffer->range().size > largest_counter) {
    return false;
  }
  const auto count = static_cast<std::uint32_t>(effect.after->first_word);
  return count != 0 && written % count == 0 && written / count <= largest_record;
}

std::shared_ptr<const PartialWriter> partial_write(const Effects& effects, const BufferEffect& effect,
                                                   const Summary& after) {
  const Contents& buffer = *effect.buffer;
  const Element element = effect.watch.element;
  const facts::LaunchCall& call = effects.launch->call;
  const Bytes width = element == Element::unknown ? 4 : width_of(element);
  const Bytes written = buffer.range().size - after.unset.count;
  const std::uint64_t threads = times(call.grid.volume(), call.block.volume());
  const bool short_grid = !effects.launch->graph && threads > 1 && written / width == threads;
  const bool compacts = std::ranges::any_of(
      effects.buffers, [&](const BufferEffect& each) { return &each != &effect && is_count_of(each, written); });
  return std::make_shared<PartialWriter>(PartialWriter{
      .launch = effects.launch,
      .buffer = buffer.id,
      .range = buffer.range(),
      .unwritten =
          buffer.elements(element, static_cast<std::int64_t>(after.unset.first), after.unset.count / width_of(element)),
      .short_grid = short_grid,
      .compacts = compacts && !short_grid});
}

// Atomic sums of doubles leave a NaN as it is. A new buffer with far fewer elements than threads is likely to be one.
void note_unseen_sums(const Effects& effects, BufferEffect& effect) {
  const facts::LaunchCall& call = effects.launch->call;
  const Contents& buffer = *effect.buffer;
  const std::uint64_t length = buffer.range().size / sizeof(double);
  if (effect.watch.element != Element::float64 || !effect.named || !effect.was_fresh || effect.changed.value_or(true) ||
      2 * length > times(call.grid.volume(), call.block.volume())) {
    return;
  }
  effect.changed.reset();
  Origin origin = origin_at(effects, effect, Origin::Kind::fill, {length});
  origin.unchanged = true;
  origin.unset_buffer = buffer.id;
  origin.unset_range = buffer.range();
  lineage_of(buffer).unseen_sums = std::make_shared<Origin>(std::move(origin));
}

// Null unless the download fetches a buffer that is still as those sums left it.
const Origin* downloaded_sums(const Effects& effects) {
  if (effects.direction != Direction::download || effects.buffers.empty()) return nullptr;
  const BufferEffect& source = effects.buffers.back();
  return source.was_fresh ? lineage_of(*source.buffer).unseen_sums.get() : nullptr;
}

void trace_launch(Effects& effects) {
  const bool stores_nans = std::ranges::any_of(effects.buffers, [](const BufferEffect& each) {
    return is_floating(each.watch.element) && each.after && each.after->stored_nans != 0;
  });
  OriginPointer nans = inherited(effects, &Lineage::nans);
  const OriginPointer untyped = untyped_input_nans(effects);
  // An integer in untyped memory can look like a NaN, so only one that was followed there excuses a typed output.
  if (untyped != nullptr && (untyped->kind != Origin::Kind::intended || (nans == nullptr && !effects.slices.empty())))
    nans = untyped;
  const OriginPointer infinities = inherited(effects, &Lineage::infinities);
  for (BufferEffect& effect : effects.buffers) {
    const Contents& buffer = *effect.buffer;
    if (!effect.before || !effect.after || !effect.changed.value_or(false)) continue;
    const Summary& before = *effect.before;
    const Summary& after = *effect.after;
    const Element element = effect.watch.element;

    if (after.unset.count < before.unset.count)
      lineage_of(buffer).partial = after.unset.count != 0 ? partial_write(effects, effect, after) : nullptr;
    if (nans == nullptr && !stores_nans)
      lineage_of(*effect.buffer).new_origin = new_origin(effects, effect, before, after, infinities);
    if (all_nans(after, element) == 0) {
      if (!effects.work_beside) lineage_of(buffer).nans.reset();
    } else if (lineage_of(buffer).nans == nullptr || lineage_of(buffer).nans->kind == Origin::Kind::intended) {
      lineage_of(buffer).nans = nans != nullptr ? nans
                                : lineage_of(*effect.buffer).new_origin != nullptr
                                    ? lineage_of(*effect.buffer).new_origin
                                    : intended_origin();
    }
    if (after.infinities.count == 0) {
      if (!effects.work_beside) lineage_of(buffer).infinities.reset();
    } else if (lineage_of(buffer).infinities == nullptr) {
      lineage_of(buffer).infinities =
          infinities != nullptr
              ? infinities
              : std::make_shared<Origin>(origin_at(effects, effect, Origin::Kind::infinity, after.infinities));
    }
  }
  trace_untyped_launch(effects, nans != nullptr ? nans : stores_nans ? intended_origin() : untyped);
}

// Takes in what happened to the buffer between two calls that watched it.
void note_before(const BufferEffect& effect) {
  const Contents& buffer = *effect.buffer;
  lineage_of(buffer).new_origin.reset();
  if (!effect.before || effect.watch.contents != buffer.range()) return;
  const Summary& now = *effect.before;
  const Element element = effect.watch.element;
  if (lineage_of(buffer).nans == nullptr && is_floating(element) && now.nans.count != 0 && !effect.overwritten)
    lineage_of(buffer).nans = origin_of_nan_at(buffer, buffer.range().begin + now.nans.first);
  // An upload may cover only a part, so values are taken for its own only if their number has changed.
  const Summary& last = effect.before_overwrite ? *effect.before_overwrite : now;
  keep_or_replace(lineage_of(buffer).nans, all_nans(now, element),
                  effect.overwritten && all_nans(last, element) != all_nans(now, element));
  keep_or_replace(lineage_of(buffer).infinities, now.infinities.count,
                  effect.overwritten && last.infinities.count != now.infinities.count);
  if (now.unset.count == 0) lineage_of(buffer).partial.reset();
}

}  // namespace

void trace(Effects& effects) {
  std::ranges::for_each(effects.buffers, note_before);
  if (effects.launch != nullptr) {
    trace_launch(effects);
    for (BufferEffect& effect : effects.buffers) note_unseen_sums(effects, effect);
  }
  if (effects.direction != Direction::on_device || effects.buffers.size() != 2) return;
  trace_untyped_copy(effects);
  const Contents& to = *effects.buffers.front().buffer;
  const Contents& from = *effects.buffers.back().buffer;
  if (lineage_of(from).nans != nullptr) lineage_of(to).nans = lineage_of(from).nans;
  if (lineage_of(from).infinities != nullptr) lineage_of(to).infinities = lineage_of(from).infinities;
}

std::vector<Arrival> nans_reaching_host(const Effects& effects) {
  if (const Origin* sums = downloaded_sums(effects)) return {{sums, sums->first.count, effects.site}};
  std::vector<Arrival> arrivals;
  for (const BufferEffect& effect : effects.buffers) {
    const Contents& buffer = *effect.buffer;
    const Watch& watch = effect.watch;
    const bool download = effects.direction == Direction::download;
    if (download && watch.element == Element::unknown && effect.before && effect.before->nans.count != 0) {
      const OriginPointer origin = origin_of_nan_at(buffer, watch.contents.begin + effect.before->nans.first);
      if (origin != nullptr && origin->kind != Origin::Kind::intended)
        arrivals.push_back({origin.get(), effect.before->nans.count, effects.site});
      continue;
    }
    if (lineage_of(buffer).nans == nullptr || lineage_of(buffer).nans->kind == Origin::Kind::intended) continue;
    std::uint64_t count = 0;
    if (download && effect.before) {
      count = computed_nans(*effect.before, watch.element);
    } else if (download && buffer.summary && !effect.overwritten) {
      // The download itself could not be read.
      count = watch.contents.contains(watch.buffer + buffer.summary->nans.first) ? buffer.summary->nans.count : 0;
    } else if (buffer.allocation.kind == AllocationKind::managed && effect.after && effect.changed.value_or(false)) {
      count = computed_nans(*effect.after, watch.element);
    }
    if (count != 0) arrivals.push_back({lineage_of(buffer).nans.get(), count, download ? effects.site : SiteId::none});
  }
  return arrivals;
}

Range unwritten_download(const Effects& effects) {
  if (effects.direction != Direction::download || effects.buffers.empty() || downloaded_sums(effects) != nullptr)
    return {};
  const BufferEffect& source = effects.buffers.back();
  const PartialWriter* partial = lineage_of(*source.buffer).partial.get();
  if (!source.before || (partial != nullptr && partial->compacts)) return {};
  const bool has_padding = effects.has_gaps || source.mixed || source.buffer->allocation.pitch != 0;
  if (has_padding && !source.before->is_fresh()) return {};
  const Range span = source.watch.contents;
  const Range gap = suspect_gap(*source.before, span.size, partial != nullptr && partial->short_grid);
  return {span.begin + raw(gap.begin), gap.size};
}

}  // namespace cuaudit::rules
