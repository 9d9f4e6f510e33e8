#include "core/probe/trace/strays.h"

#include <algorithm>

#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {
namespace {

using state::TracedRegion;

constexpr Bytes gpu_page = Bytes{2} << 20U;

Bytes distance(Range range, Address address) {
  return address < range.begin ? range.begin - address : address - std::min(address, range.end());
}

}  // namespace

Place Strays::place_at(Address address) const {
  return place_of(raw_trace_.regions.data(), static_cast<std::uint32_t>(regions_.size()), raw(address), 1);
}

std::array<const TracedRegion*, 2> Strays::neighbours_of(Address address) const {
  const std::size_t above = (place_at(address) + 1) / 2;
  const auto if_near = [&](std::size_t index) -> const TracedRegion* {
    if (index >= regions_.size() || !regions_[index].has_bounds) return nullptr;
    const TracedRegion& region = regions_[index];
    const std::uint64_t page = raw(address) / gpu_page;
    const bool is_near = page >= raw(region.buffer.begin) / gpu_page &&
                         page <= (raw(region.buffer.end()) + region.padding - 1) / gpu_page;
    return is_near ? &region : nullptr;
  };
  return {if_near(above - 1), if_near(above)};
}

bool Strays::is_in_redzone(Address address) const {
  const auto [below, above] = neighbours_of(address);
  return (below != nullptr && distance(below->buffer, address) < std::max<Bytes>(below->padding, 1)) ||
         (above != nullptr && above->padding != 0 && distance(above->buffer, address) <= front_redzone_size &&
          locate(address).pointer.block.size <= front_redzone_size);
}

bool Strays::is_other_memory(Address address) const {
  const auto [below, above] = neighbours_of(address);
  if (below == nullptr && above == nullptr) return true;
  return !is_in_redzone(address) && locate(address).pointer.memory != Memory::unknown;
}

// A buffer that the same instruction used, and otherwise the nearest that the kernel was given.
const TracedRegion* Strays::home_of(const InstructionUse& stray, std::span<const InstructionUse> uses) const {
  const Address address{stray.first.address};
  const TracedRegion* home = nullptr;
  const auto consider = [&](const TracedRegion& region) {
    if (home == nullptr || distance(region.buffer, address) < distance(home->buffer, address)) home = &region;
  };
  for (const InstructionUse& use : uses) {
    if (use.first.instruction == stray.first.instruction && is_region(use.place) && regions_[use.place / 2].reachable)
      consider(regions_[use.place / 2]);
  }
  if (home != nullptr) return home;
  if (is_region(stray.place)) {
    const std::size_t index = stray.place / 2;
    for (const std::size_t beside : {index - 1, index + 1}) {
      if (regions_[index].is_unassigned && beside < regions_.size() && regions_[beside].given &&
          distance(regions_[beside].buffer, address) <= front_redzone_size)
        consider(regions_[beside]);
    }
    return home;
  }
  for (const TracedRegion* neighbour : neighbours_of(address)) {
    if (neighbour != nullptr && (neighbour->given || is_in_redzone(address))) consider(*neighbour);
  }
  return home;
}

std::vector<StrayAccess> Strays::find(std::span<const InstructionUse> uses, SiteOfInstruction site_of) const {
  std::vector<StrayAccess> strays;
  for (const InstructionUse& use : uses) {
    const Address address{use.first.address};
    const bool is_shared = use.place == past_shared_memory;
    if (is_region(use.place)) {
      if (regions_[use.place / 2].reachable || raw_trace_.regions[use.place / 2].pointed_to != 0) continue;
    } else if (!is_shared && is_other_memory(address)) {
      continue;
    }
    const TracedRegion* home = is_shared ? nullptr : home_of(use, uses);
    // A kernel may compute the address of a buffer that it is not given, but one instruction seldom serves both.
    if (is_region(use.place) && (home == nullptr || !home->has_bounds)) continue;
    strays.push_back({access_of(use.first, site_of), use.range, home != nullptr ? home->buffer.begin : Address{}});
  }
  const auto rank = [&](const StrayAccess& each) {
    const bool is_known = each.first.shared || each.buffer != Address{};
    return std::tuple(!is_known, each.first.does == AccessKind::read, distance({each.buffer}, each.first.address));
  };
  std::ranges::stable_sort(strays, {}, rank);
  return strays;
}

const trace::Record* Strays::faulting_access() const {
  const Offence* latest = nullptr;
  for (const Offence& offence : raw_trace_.offences) {
    const trace::Record& access = offence.access;
    if (offence.number == 0 || offence.is_poison != 0 || access.size == 0) continue;
    const Address address{access.address};
    const auto [below, above] = neighbours_of(address);
    const bool may_fault = access.shared || access.address % access.size != 0 ||
                           (below == nullptr && above == nullptr && locate(address).pointer.memory == Memory::unknown);
    if (may_fault && (latest == nullptr || offence.number > latest->number)) latest = &offence;
  }
  return latest != nullptr ? &latest->access : nullptr;
}

}  // namespace cuaudit::probe
