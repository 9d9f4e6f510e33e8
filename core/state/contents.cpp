#include "core/state/contents.h"
#include <algorithm>

namespace cuaudit::state {

Element Contents::type_at(Address address) const {
  const auto found =
      std::find_if(types.rbegin(), types.rend(), [&](const TypedRange& each) { return each.range.contains(address); });
  return found != types.rend() ? found->element : Element::unknown;
}

void Contents::note_type(TypedRange typed) {
  constexpr std::size_t limit = 64;
  std::erase_if(types, [&](const TypedRange& each) { return typed.range.covers(each.range); });
  if (types.size() == limit) types.erase(types.begin());
  types.push_back(typed);
}

facts::Elements Contents::elements(Element element, std::int64_t offset, std::uint64_t count) const {
  facts::Elements found{
      .allocated = site, .buffer_size = range().size, .element = element, .offset = offset, .count = count};
  for (std::size_t part = 0; summary && part < summary->parts.size(); part++) {
    const auto has = [&](std::uint32_t parts) { return (parts >> part & 1U) != 0; };
    const facts::Part unset = has(summary->set_parts) ? facts::Part::partly_written : facts::Part::unwritten;
    const facts::Part number = has(summary->unset_parts) ? unset : facts::Part::written;
    found.parts.push_back(has(summary->nan_parts) ? facts::Part::nan : number);
  }
  return found;
}

}  // namespace cuaudit::state
