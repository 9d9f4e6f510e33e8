// The public spelling of each enumeration, as reports and logs give it.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "core/model/basics.h"

namespace cuaudit {

// Specialised beside each enumeration, in the order of its values.
template <class Enum>
inline constexpr std::array<std::string_view, 0> names_of{};

template <class Enum>
concept Named = !names_of<Enum>.empty();

template <class... Text>
constexpr auto spelled(Text... names) {
  return std::array<std::string_view, sizeof...(Text)>{names...};
}

template <Named Enum>
constexpr bool is_valid(Enum value) {
  return raw(value) < names_of<Enum>.size();
}

template <Named Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of<Enum>.at(raw(value));
}

template <Named Enum>
constexpr std::optional<Enum> value_named(std::string_view name) {
  for (std::size_t i = 0; i < names_of<Enum>.size(); i++) {
    if (names_of<Enum>.at(i) == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace cuaudit
