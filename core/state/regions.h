// The parts of one buffer that the program has registered through NVTX as allocations of their own.
#pragma once

#include <map>

#include "core/model/basics.h"

namespace cuaudit::state {

struct Region {
  Range range;
  SiteId site = SiteId::none;
  SiteId released_at = SiteId::none;

  [[nodiscard]] bool is_live() const { return released_at == SiteId::none; }
};

class Regions {
 public:
  // It replaces those that it overlaps. Past the limit it is only part of the buffer.
  void add(Region region);
  void clear() { regions_.clear(); }

  // Live or released; null if none has that address.
  [[nodiscard]] const Region* at(Address address) const;
  // Null unless a live one begins there.
  [[nodiscard]] Region* from(Address begin);
  [[nodiscard]] const std::map<Address, Region>& all() const { return regions_; }

 private:
  static constexpr std::size_t limit = 16384;

  std::map<Address, Region> regions_;
};

}  // namespace cuaudit::state
