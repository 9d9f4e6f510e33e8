// Limits costly evidence to the first calls from each site.
#pragma once

#include <vector>

#include "core/model/basics.h"

namespace cuaudit::record {

class SiteQuota {
 public:
  explicit SiteQuota(std::uint8_t calls) : calls_(calls) {}

  bool take(SiteId site) {
    if (raw(site) >= taken_.size()) taken_.resize(raw(site) + std::size_t{1});
    return taken_[raw(site)] < calls_ && ++taken_[raw(site)] != 0;
  }

 private:
  std::uint8_t calls_;
  std::vector<std::uint8_t> taken_;
};

}  // namespace cuaudit::record
