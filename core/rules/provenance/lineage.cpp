#include "core/rules/provenance/lineage.h"

#include <algorithm>
#include <utility>

namespace cuaudit::rules {

const OriginPointer& intended_origin() {
  static const auto* const origin = new OriginPointer(std::make_shared<Origin>());
  return *origin;
}

OriginPointer Origins::in(Range range) const {
  OriginPointer found;
  for (const Part& part : parts_) {
    if (part.range.overlaps(range) && (found == nullptr || found->kind == Origin::Kind::intended)) found = part.origin;
  }
  return found;
}

void Origins::set(Range range, OriginPointer origin) {
  constexpr std::size_t limit = 256;
  for (Part& part : std::exchange(parts_, {})) {
    const Range old = part.range;
    if (!old.overlaps(range)) {
      parts_.push_back(std::move(part));
      continue;
    }
    if (old.begin < range.begin) parts_.push_back({{old.begin, range.begin - old.begin}, part.origin});
    if (old.end() > range.end()) parts_.push_back({{range.end(), old.end() - range.end()}, part.origin});
  }
  if (origin != nullptr) parts_.push_back({range, std::move(origin)});
  if (parts_.size() > limit) parts_.erase(parts_.begin(), parts_.end() - limit);
}

void Origins::copy(const Origins& source, Range from, Range to) {
  const std::vector<Part> parts = source.parts_;
  set(to, nullptr);
  for (const Part& part : parts) {
    if (!part.range.overlaps(from)) continue;
    const Address begin = std::max(part.range.begin, from.begin);
    set({to.begin + (begin - from.begin), std::min(part.range.end(), from.end()) - begin}, part.origin);
  }
}

}  // namespace cuaudit::rules
