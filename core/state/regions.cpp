#include "core/state/regions.h"

namespace cuaudit::state {

void Regions::add(Region region) {
  const Region* below = at(region.range.begin);
  regions_.erase(regions_.lower_bound(below != nullptr ? below->range.begin : region.range.begin),
                 regions_.lower_bound(region.range.end()));
  if (regions_.size() == limit) std::erase_if(regions_, [](const auto& each) { return !each.second.is_live(); });
  if (regions_.size() < limit) regions_.emplace(region.range.begin, region);
}

const Region* Regions::at(Address address) const {
  const auto above = regions_.upper_bound(address);
  if (above == regions_.begin()) return nullptr;
  const Region& region = std::prev(above)->second;
  return region.range.contains(address) ? &region : nullptr;
}

Region* Regions::from(Address begin) {
  const auto found = regions_.find(begin);
  return found != regions_.end() && found->second.is_live() ? &found->second : nullptr;
}

}  // namespace cuaudit::state
