// Maps plain structs to and from JSON. A field at its default is left out, and an unknown one is ignored.
#pragma once

#include <bit>

#include <charconv>
#include "core/journal/stored_names.h"
#include "core/json/reader.h"
#include "core/json/value.h"
#include "core/model/fields.h"
#include "core/model/format.h"
#include "core/model/text.h"

namespace cuaudit::journal {

// These go as hexadecimal text, since many JSON readers round numbers above 2^53. So do the bits of a double.
template <class T>
concept Hexadecimal = std::is_same_v<T, Address> || std::is_same_v<T, Handle> || std::is_same_v<T, Digest>;

// The hashes of a summary's parts are most of a --deep log, so they go as one string, of eight digits each.
using PartHashes = decltype(Summary::parts);
inline constexpr std::size_t digits_of_part = 8;

template <class Name>
inline constexpr std::string_view stored = stored_name(Name::value);

template <class T>
json::Value to_json(const T& value);

// Enumerations and alternatives are always written, so that a line can be read without knowing the defaults.
template <class T>
json::Value fields_to_json(const T& value) {
  static const std::vector<json::Value>& defaults = *[] {
    auto* all = new std::vector<json::Value>;
    const T blank{};
    for_each_field(blank, [&](auto /*name*/, const auto& field) { all->push_back(to_json(field)); });
    return all;
  }();
  json::Value object = json::Value::object({});
  auto next_default = defaults.begin();
  for_each_field(value, [&]<class Name, class Field>(Name /*name*/, const Field& field) {
    constexpr bool always = Named<Field> || std::is_same_v<Field, Api> || std::is_same_v<Field, Status> ||
                            std::is_same_v<Field, Rule> || is_a<Field, std::variant>;
    const json::Value written = to_json(field);
    if (written.text() != (next_default++)->text() || always) object.add(stored<Name>, written);
  });
  if constexpr (std::is_same_v<T, Copy>) {
    object.add("bytes", value.shape.bytes());
    object.add("direction", name_of(direction_of(value)));
  }
  return object;
}

template <class T>
json::Value to_json(const T& value) {
  if constexpr (Named<T>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<T, Api>) {
    return info(value).name;
  } else if constexpr (std::is_same_v<T, Rule>) {
    return info(value).id;
  } else if constexpr (Hexadecimal<T>) {
    return formatted("{:#x}", raw(value));
  } else if constexpr (std::is_enum_v<T>) {
    return raw(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return to_json(Digest{std::bit_cast<std::uint64_t>(value)});
  } else if constexpr (std::is_integral_v<T> || std::is_convertible_v<T, std::string_view>) {
    return value;
  } else if constexpr (is_a<T, std::optional>) {
    return value ? to_json(*value) : json::Value();
  } else if constexpr (std::is_same_v<T, PartHashes>) {
    std::string digits;
    for (const std::uint32_t part : value) digits += formatted("{:08x}", part);
    return digits;
  } else if constexpr (is_a<T, std::vector>) {
    return json::Value::array(value, to_json<typename T::value_type>);
  } else if constexpr (is_a<T, std::variant>) {
    json::Value object = std::visit([](const auto& alternative) { return to_json(alternative); }, value);
    object.add("type", type_names(&value).at(value.index()));
    return object;
  } else {
    return fields_to_json(value);
  }
}

template <class T>
T known(const std::optional<T>& value, const json::Parsed& in) {
  if (!value) json::throw_unknown(in);
  return *value;
}

template <class T>
void from_json(const json::Parsed& in, T& value);

inline void parts_from_json(const json::Parsed& in, PartHashes& parts) {
  const std::string_view digits = json::as_text(in);
  for (std::size_t at = 0; at < digits.size(); at += digits_of_part) {
    const std::string_view part = digits.substr(at, digits_of_part);
    if (std::from_chars(part.begin(), part.end(), parts.emplace_back(), 16).ptr != part.end()) json::throw_unknown(in);
  }
}

template <class Variant, std::size_t... index>
void alternative_from_json(const json::Parsed& in, Variant& value, std::index_sequence<index...> /*all*/) {
  static constexpr auto names = type_names(static_cast<const Variant*>(nullptr));
  const json::Parsed& type = json::member(in, "type");
  const auto wanted = static_cast<std::size_t>(std::ranges::find(names, json::as_text(type)) - names.begin());
  if (!((wanted == index && (from_json(in, value.template emplace<index>()), true)) || ...)) json::throw_unknown(type);
}

// Throws FormatError.
template <class T>
void from_json(const json::Parsed& in, T& value) {
  if constexpr (Named<T>) {
    value = known(value_named<T>(json::as_text(in)), in);
  } else if constexpr (std::is_same_v<T, Api>) {
    const ApiInfo* api = api_named(json::as_text(in));
    const bool of_newer_toolkit = api == nullptr && json::as_text(in).starts_with("cu");
    value = of_newer_toolkit ? unlisted_api : known(api != nullptr ? std::optional(api->id) : std::nullopt, in);
  } else if constexpr (std::is_same_v<T, Rule>) {
    value = known(rule_named(json::as_text(in)), in);
  } else if constexpr (Hexadecimal<T>) {
    value = T{known(parse_number(json::as_text(in)), in)};
  } else if constexpr (std::is_same_v<T, bool>) {
    value = json::as_flag(in);
  } else if constexpr (std::is_same_v<T, double>) {
    value = std::bit_cast<double>(known(parse_number(json::as_text(in)), in));
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = json::as_text(in);
  } else if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
    value = static_cast<T>(json::as_number(in));
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    value = intern(json::as_text(in));
  } else if constexpr (is_a<T, std::optional>) {
    if (!json::is_null(in)) from_json(in, value.emplace());
  } else if constexpr (is_a<T, std::vector>) {
    if constexpr (std::is_same_v<T, PartHashes>) {
      // Version 2 has an array.
      if (json::is_text(in)) return parts_from_json(in, value);
    }
    const std::size_t size = json::size_of(in);
    value.reserve(std::min<std::size_t>(size, 32));
    for (std::size_t i = 0; i < size; i++) from_json(json::item(in, i), value.emplace_back());
  } else if constexpr (is_a<T, std::variant>) {
    alternative_from_json(in, value, std::make_index_sequence<std::variant_size_v<T>>());
  } else {
    value = T{};  // what is left out is the type's own default, which need not be that of the member it fills
    for_each_field(value, [&]<class Name>(Name /*name*/, auto& member) {
      if (const json::Parsed* found = json::find(in, stored<Name>)) from_json(*found, member);
    });
  }
}

}  // namespace cuaudit::journal
