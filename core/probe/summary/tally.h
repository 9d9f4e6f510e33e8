// How the summary kernel counts what it reads. The host compiles this too, to read the result and for tests.
#pragma once

#include "core/model/element.h"
#include "core/probe/summary/patterns.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device code
namespace cuaudit::probe {

inline constexpr unsigned summary_parts = 32;
inline constexpr unsigned jobs_per_launch = 8;
inline constexpr unsigned summary_threads = 256;

// The words of a tally, which starts as zeros.
namespace word {
enum : unsigned {
  // These are summed.
  unset_bytes,
  unset_runs,
  nans,
  stored_nans,
  infinities,
  poisons,
  redzones,
  rear_hash,
  front_hash,
  hash,
  // Of these the greatest is kept. A first address is held as its complement.
  first_unset,
  first_nan,
  first_infinity,
  first_poison,
  first_redzone,
  set_begin,
  set_end,
  rear_begin,
  rear_end,
  front_begin,
  front_end,
  // These have a bit for each part.
  unset_parts,
  set_parts,
  nan_parts,
  // These are set last.
  rear_unit,
  front_unit,
  done,
  // The hash of each part, summed.
  parts = 32,
  // The statistics, if the job asks for them. These are summed as integers,
  finite = parts + summary_parts,
  zeros,
  addresses,
  // these as doubles,
  sum,
  squares,
  projection,
  // and of these the greatest is kept, as `ordered` gives it. The minimum is held negated.
  minimum,
  maximum,
  count,
};
}  // namespace word

// What one thread has seen.
struct Counts {
  std::uint64_t words[word::unset_parts];
};

struct Tally {
  std::uint64_t words[word::count];
};

struct Span {
  std::uint64_t begin, end;
};

struct SummaryJob {
  Span contents, rear, front;
  std::uint64_t part_size;  // parts count from the multiple of 16 at or below the contents
  unsigned blocks_per_part, blocks;
  Element element;
  bool statistics;
};

struct SummaryArguments {
  SummaryJob jobs[jobs_per_launch];
  std::uint64_t results;       // a tally for each job, in pinned memory
  std::uint64_t accumulators;  // the same in device memory, for jobs of several blocks
  Signal signal;
};

CUAUDIT_BOTH void keep_greater(std::uint64_t& kept, std::uint64_t value) { kept = value > kept ? value : kept; }

CUAUDIT_BOTH std::uint64_t unit_hash(std::uint64_t unit, std::uint64_t address) {
  std::uint64_t hash = unit ^ (address << 29U);
  hash = (hash ^ (hash >> 32U) ^ address) * 0xD6E8FEB86659FD93U;
  return hash ^ (hash >> 32U);
}

CUAUDIT_BOTH std::uint64_t unit_at(std::uint64_t address) {
  return *reinterpret_cast<const std::uint64_t*>(address - address % unit_size);
}

// The arithmetic of one type of element.
template <Element element>
struct Numbers {
  static constexpr bool floating = is_floating(element);
  static constexpr unsigned width = element == Element::unknown ? 4 : width_of(element);
  static constexpr unsigned fill_width = width == 8 ? 8 : 4;  // less than this could equal the poison by chance
  static constexpr std::uint64_t mask = UINT64_MAX >> (64 - 8 * width);
  static constexpr std::uint64_t fill_mask = UINT64_MAX >> (64 - 8 * fill_width);
  static constexpr std::uint64_t magnitude = mask >> 1U;
  static constexpr unsigned fraction_bits = element == Element::float16    ? 10
                                            : element == Element::bfloat16 ? 7
                                            : width == 8                   ? 52
                                                                           : 23;
  static constexpr std::uint64_t infinity = magnitude >> fraction_bits << fraction_bits;
  static constexpr std::uint64_t quiet = std::uint64_t{1} << (fraction_bits - 1);

  static constexpr std::uint64_t host_nan = 0xFFC00000;  // what 0.0F / 0.0F gives on x86

  // A quick test that passes nearly all data.
  static CUAUDIT_BOTH bool is_ordinary(std::uint64_t unit) {
    // An exponent of all ones carries into the sign.
    constexpr std::uint64_t each = UINT64_MAX / mask;
    if (floating) return (((unit & infinity * each) + (each << fraction_bits)) & ~(magnitude * each)) == 0;
    bool ordinary = true;
    for (unsigned at = 0; at < unit_size; at += width) {
      const std::uint64_t value = unit >> 8 * at & mask;
      ordinary &= (value >> (8 * width - 8)) - 0x78 >= 0x10 && value != host_nan;
    }
    return ordinary;
  }

  static CUAUDIT_BOTH bool is_unset(std::uint64_t unit, std::uint64_t address) {
    const std::uint64_t value = unit >> 8 * (address % unit_size) & fill_mask;
    return value == (nan_poison & fill_mask);
  }

  // Arithmetic keeps the payload of a double's NaN.
  static CUAUDIT_BOTH bool is_from_redzone(std::uint64_t value) {
    constexpr std::uint64_t both = 0x100000001;
    constexpr std::uint64_t compared = element == Element::float64 ? magnitude & ~quiet : mask;
    return width >= 4 && ((value ^ redzone_word * both) & compared & ~(redzone_variants * both)) == 0;
  }

  static CUAUDIT_BOTH bool is_from_poison(std::uint64_t value) {
    return element == Element::float64 && ((value ^ nan_poison) & magnitude & ~quiet) == 0;
  }
};

template <unsigned sum, unsigned first>
CUAUDIT_BOTH void count_at(Counts& counts, std::uint64_t address, std::uint64_t amount = 1) {
  counts.words[sum] += amount;
  keep_greater(counts.words[first], ~address);
}

template <Element element>
CUAUDIT_BOTH void count_number(Counts& counts, std::uint64_t value, std::uint64_t address) {
  using Type = Numbers<element>;
  if (Type::is_from_redzone(value)) return count_at<word::redzones, word::first_redzone>(counts, address);
  if (Type::is_from_poison(value)) return count_at<word::poisons, word::first_poison>(counts, address);
  // Of an unknown type only the NaNs are counted that a float gets from a GPU's arithmetic, or from the host.
  if (element == Element::unknown && (value & Type::magnitude) == (Type::infinity | Type::quiet))
    counts.words[word::stored_nans]++;
  if (!Type::floating && (element != Element::unknown || value != Type::magnitude)) return;
  if ((value & Type::magnitude) < Type::infinity || value == (nan_poison & Type::mask)) return;
  if (value == Type::infinity) return count_at<word::infinities, word::first_infinity>(counts, address);
  if (value == (Type::infinity | Type::quiet)) {
    counts.words[word::stored_nans]++;
  } else if ((value & Type::magnitude) != Type::infinity) {
    count_at<word::nans, word::first_nan>(counts, address);
  }
}

template <Element element>
CUAUDIT_BOTH void count_unit(Counts& counts, Span span, std::uint64_t address, std::uint64_t unit) {
  using Type = Numbers<element>;
  const bool inside = address >= span.begin && address + unit_size <= span.end;
  counts.words[word::hash] +=
      unit_hash(inside ? unit : unit & byte_mask(address, span.begin, span.end), address - span.begin);
  if (inside && Type::is_ordinary(unit)) {
    keep_greater(counts.words[word::set_begin], ~address);
    return keep_greater(counts.words[word::set_end], address + unit_size);
  }
  for (std::uint64_t at = address; at < address + unit_size; at += Type::fill_width) {
    if (at < span.begin || at + Type::fill_width > span.end) continue;
    if (Type::is_unset(unit, at)) {
      count_at<word::unset_bytes, word::first_unset>(counts, at, Type::fill_width);
      const std::uint64_t previous = at - Type::fill_width;
      if (previous < span.begin || !Type::is_unset(at == address ? unit_at(previous) : unit, previous))
        counts.words[word::unset_runs]++;
      continue;
    }
    keep_greater(counts.words[word::set_begin], ~at);
    keep_greater(counts.words[word::set_end], at + Type::fill_width);
    for (std::uint64_t each = at; each < at + Type::fill_width; each += Type::width)
      count_number<element>(counts, unit >> 8 * (each - address) & Type::mask, each);
  }
}

// The same for two units, with less arithmetic for ordinary numbers and for poison, which fills most of a workspace.
template <Element element>
CUAUDIT_BOTH void count_pair(Counts& counts, Span span, std::uint64_t address, std::uint64_t first,
                             std::uint64_t second) {
  const std::uint64_t end = address + 2 * unit_size;
  const bool is_unset = first == nan_poison && second == nan_poison;
  if (address < span.begin || end > span.end ||
      (!is_unset && !(Numbers<element>::is_ordinary(first) && Numbers<element>::is_ordinary(second)))) {
    count_unit<element>(counts, span, address, first);
    return count_unit<element>(counts, span, address + unit_size, second);
  }
  counts.words[word::hash] +=
      unit_hash(first, address - span.begin) + unit_hash(second, address + unit_size - span.begin);
  if (is_unset) {
    count_at<word::unset_bytes, word::first_unset>(counts, address, 2 * unit_size);
    const std::uint64_t previous = address - Numbers<element>::fill_width;
    if (previous < span.begin || !Numbers<element>::is_unset(unit_at(previous), previous))
      counts.words[word::unset_runs]++;
    return;
  }
  // A thread reads in order of address.
  if (counts.words[word::set_begin] == 0) counts.words[word::set_begin] = ~address;
  counts.words[word::set_end] = end;
}

// Counts every `step`th unit of a zone, from the `first`.
template <unsigned hash, unsigned begin, unsigned end>
CUAUDIT_BOTH void count_zone(Counts& counts, Span zone, unsigned first, unsigned step) {
  for (std::uint64_t address = zone.begin - zone.begin % unit_size + first * unit_size; address < zone.end;
       address += step * unit_size) {
    const std::uint64_t mask = byte_mask(address, zone.begin, zone.end);
    const std::uint64_t unit = unit_at(address) & mask;
    counts.words[hash] += unit_hash(unit, address);
    const std::uint64_t differing = unit ^ (redzone_at(address) & mask);
    for (unsigned byte = 0; differing != 0 && byte < unit_size; byte++) {
      if ((differing >> 8 * byte & 0xFFU) == 0) continue;
      keep_greater(counts.words[begin], ~(address + byte));
      keep_greater(counts.words[end], address + byte + 1);
    }
  }
}

// Calls `visit` with the element as a constant.
template <Element value>
struct ElementConstant {
  static constexpr Element element = value;
};

template <class Visit>
CUAUDIT_BOTH void with_element(Element element, const Visit& visit) {
  switch (element) {
    case Element::int32:
      return visit(ElementConstant<Element::int32>{});
    case Element::int64:
      return visit(ElementConstant<Element::int64>{});
    case Element::float16:
      return visit(ElementConstant<Element::float16>{});
    case Element::bfloat16:
      return visit(ElementConstant<Element::bfloat16>{});
    case Element::float32:
      return visit(ElementConstant<Element::float32>{});
    case Element::float64:
      return visit(ElementConstant<Element::float64>{});
    default:
      return visit(ElementConstant<Element::unknown>{});
  }
}

// What one block adds to the tally for its part. The tally's other words hold the block's counts.
CUAUDIT_BOTH void mark_part(Tally& tally, const Counts& block, unsigned part) {
  tally.words[word::parts + part] += block.words[word::hash];
  const std::uint64_t bit = std::uint64_t{1} << part;
  if (block.words[word::unset_bytes] != 0) tally.words[word::unset_parts] |= bit;
  if (block.words[word::set_end] != 0) tally.words[word::set_parts] |= bit;
  if (block.words[word::nans] != 0) tally.words[word::nan_parts] |= bit;
}

CUAUDIT_BOTH void take_samples(Tally& tally) {
  if (tally.words[word::rear_end] != 0) tally.words[word::rear_unit] = unit_at(~tally.words[word::rear_begin]);
  if (tally.words[word::front_end] != 0) tally.words[word::front_unit] = unit_at(~tally.words[word::front_begin]);
}

}  // namespace cuaudit::probe
// NOLINTEND(modernize-avoid-c-arrays)
