#include "core/state/footprints.h"

#include <algorithm>

namespace cuaudit::state {
namespace {

constexpr std::size_t footprint_limit = 65536;

std::uint64_t hash_of(std::initializer_list<std::uint64_t> words) {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : words) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 29U;
  }
  return hash;
}

// A library's kernel does the same whoever calls it.
std::uint64_t line_key(const Call& call, const Launch& launch) {
  return hash_of({raw(address_of(launch.kernel.data())), launch.in_library ? 0 : raw(call.call_path())});
}

std::uint64_t shape_key(const Call& call, const Launch& launch, std::size_t pointers) {
  return hash_of({line_key(call, launch), launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y,
                  launch.block.z, launch.shared, pointers});
}

}  // namespace

void Offsets::widen(Offsets other) {
  if (!other.empty()) *this = empty() ? other : Offsets{std::min(begin, other.begin), std::max(end, other.end)};
}

Range Offsets::from(Address pointer, Range buffer) const {
  const auto inside = [&](std::int64_t offset) {
    return std::clamp(Address{raw(pointer) + static_cast<std::uint64_t>(offset)}, buffer.begin, buffer.end());
  };
  return empty() ? Range{} : Range{inside(begin), inside(end) - inside(begin)};
}

std::vector<BoundArgument> buffer_pointers(const Buffers& buffers, const Launch& launch) {
  std::vector<BoundArgument> pointers;
  for (const Argument& argument : launch.arguments) {
    const Buffer* buffer = argument.passing != Passing::scalar ? buffers.live_at(argument.address()) : nullptr;
    if (buffer != nullptr && buffer->kind() != AllocationKind::array) pointers.push_back({&argument, buffer});
  }
  return pointers;
}

bool is_grid_short(const Extent& extent, const Launch& launch) {
  const auto is_argument = [&](std::uint64_t number) {
    return std::ranges::any_of(launch.arguments, [&](const Argument& each) {
      return (each.passing == Passing::scalar || each.passing == Passing::untyped) && each.value == number;
    });
  };
  const Dim3 grid = launch.grid;
  const Dim3 block = launch.block;
  const std::array threads{times(grid.x, block.x), times(grid.y, block.y), times(grid.z, block.z)};
  bool is_short = false;
  for (unsigned axis = 0; axis < threads.size(); axis++)
    is_short |= (extent.ended_by_grid >> axis & 1U) != 0 && !is_argument(threads.at(axis));
  // The bound may count elements or bytes, of which a thread may store several.
  const std::array widths{1U, 2U, 4U, 8U};
  return is_short && std::ranges::none_of(widths, [&](unsigned width) { return is_argument(extent.bytes / width); });
}

const Footprint* Footprints::find(const Call& call, const Launch& launch, std::size_t pointers) const {
  const auto found = footprints_.find(shape_key(call, launch, pointers));
  return found != footprints_.end() ? &found->second : nullptr;
}

Footprint* Footprints::add_launch(const Call& call, const Launch& launch, std::size_t pointers) {
  const std::uint64_t key = shape_key(call, launch, pointers);
  if (footprints_.size() == footprint_limit && !footprints_.contains(key)) return nullptr;
  Footprint& footprint = footprints_[key];
  footprint.launches++;
  return &footprint;
}

unsigned Footprints::traced_shapes(const Call& call, const Launch& launch) const {
  const auto found = traced_shapes_.find(line_key(call, launch));
  return found != traced_shapes_.end() ? found->second : 0;
}

void Footprints::count_traced_shape(const Call& call, const Launch& launch) {
  traced_shapes_[line_key(call, launch)]++;
}

std::vector<PointerUse> uses_of(const KernelTrace& trace, const Launch& launch,
                                std::span<const BoundArgument> pointers) {
  std::vector<PointerUse> uses(pointers.size());
  for (const Extent& extent : trace.footprint) {
    const Address begin = extent.range.begin;
    std::optional<Address> below;
    std::optional<Address> lowest;
    for (const auto& [argument, buffer] : pointers) {
      if (!buffer->range().contains(begin)) continue;
      const Address pointer = argument->address();
      lowest = std::min(lowest.value_or(pointer), pointer);
      if (pointer <= begin) below = std::max(below.value_or(pointer), pointer);
    }
    for (std::size_t i = 0; i < pointers.size(); i++) {
      const Address pointer = pointers[i].argument->address();
      if (pointer != (below ? below : lowest)) continue;
      PointerUse& use = uses[i];
      const Offsets offsets{static_cast<std::int64_t>(begin - pointer),
                            static_cast<std::int64_t>(extent.range.end() - pointer)};
      if (extent.element != Element::unknown) use.element = extent.element;
      if (extent.does != AccessKind::write) use.read.widen(offsets);
      if (extent.does == AccessKind::read) continue;
      use.written.widen(offsets);
      use.bytes_written += extent.bytes;
      use.grid_is_short |= is_grid_short(extent, launch);
      use.store = extent.code;
    }
  }
  // Values near the limits of a 16-bit type look like any bits, but an output is like an input of its size.
  for (PointerUse& output : uses) {
    const auto input = std::ranges::find_if(uses, [&](const PointerUse& each) {
      return width_of(each.element) == 2 && static_cast<Bytes>(each.read.end - each.read.begin) == output.bytes_written;
    });
    if (output.element == Element::unknown && output.bytes_written != 0 && input != uses.end())
      output.element = input->element;
  }
  return uses;
}

}  // namespace cuaudit::state
