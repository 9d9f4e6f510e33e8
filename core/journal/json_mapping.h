// Maps the structs of fields.h to and from JSON. A field at its default is left out, and an unknown one is ignored.
#pragma once

#include <nlohmann/json.hpp>
#include <utility>

#include "core/journal/fields.h"
#include "core/journal/reader.h"
#include "core/model/format.h"
#include "core/model/text.h"

namespace cuaudit::journal {

using Json = nlohmann::json;

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Parameters>
inline constexpr bool is_a<Template<Parameters...>, Template> = true;

// These go as hexadecimal text, since many JSON readers round numbers above 2^53.
template <class T>
concept Hexadecimal = std::is_same_v<T, Address> || std::is_same_v<T, Handle> || std::is_same_v<T, Digest>;

template <class T>
Json to_json(const T& value);

// Enumerations and alternatives are always written, so that a line can be read without knowing the defaults.
template <class T>
Json fields_to_json(const T& value, bool drop_defaults) {
  Json object = Json::object();
  fields(const_cast<T&>(value), [&]<class Member>(const char* name, const Member& member) {
    constexpr bool always = Named<Member> || std::is_same_v<Member, Api> || std::is_same_v<Member, Status> ||
                            std::is_same_v<Member, Rule> || is_a<Member, std::variant>;
    Json item = to_json(member);
    if (drop_defaults && !always) {
      static const Json& defaults = *new Json(fields_to_json(T{}, false));
      if (defaults.at(name) == item) return;
    }
    object[name] = std::move(item);
  });
  return object;
}

template <class T>
Json to_json(const T& value) {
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
  } else if constexpr (std::is_arithmetic_v<T> || std::is_convertible_v<T, std::string_view>) {
    return value;
  } else if constexpr (is_a<T, std::optional>) {
    return value ? to_json(*value) : Json();
  } else if constexpr (is_a<T, std::vector>) {
    Json items = Json::array();
    for (const auto& item : value) items.push_back(to_json(item));
    return items;
  } else if constexpr (is_a<T, std::variant>) {
    Json object = std::visit([](const auto& alternative) { return to_json(alternative); }, value);
    object["type"] = type_names(&value).at(value.index());
    return object;
  } else {
    Json object = fields_to_json(value, true);
    if constexpr (std::is_same_v<T, Copy>) {
      object["bytes"] = value.shape.bytes();
      object["direction"] = name_of(direction_of(value));
    }
    return object;
  }
}

template <class T>
T known(const std::optional<T>& value, const Json& json) {
  if (!value) throw FormatError("unknown value " + json.dump(-1, ' ', true).substr(0, 80));
  return *value;
}

template <class T>
void from_json(const Json& json, T& value);

template <class Variant, std::size_t... index>
void alternative_from_json(const Json& json, Variant& value, std::index_sequence<index...> /*all*/) {
  const auto& type = json.at("type").get_ref<const std::string&>();
  const bool found =
      ((type == type_names(&value)[index] && (from_json(json, value.template emplace<index>()), true)) || ...);
  if (!found) known(std::optional<int>(), json.at("type"));
}

// Throws FormatError or one of the JSON library's exceptions.
template <class T>
void from_json(const Json& json, T& value) {
  [[maybe_unused]] const auto text = [&]() -> const std::string& { return json.get_ref<const std::string&>(); };
  if constexpr (Named<T>) {
    value = known(value_named<T>(text()), json);
  } else if constexpr (std::is_same_v<T, Api>) {
    const ApiInfo* api = api_named(text());
    value = known(api != nullptr ? std::optional(api->id) : std::nullopt, json);
  } else if constexpr (std::is_same_v<T, Rule>) {
    value = known(rule_named(text()), json);
  } else if constexpr (Hexadecimal<T>) {
    value = T{known(parse_number(text()), json)};
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
    if (!json.is_number_integer())
      throw FormatError(formatted("a whole number was expected, not a {}", json.type_name()));
    value = static_cast<T>(json.get<std::uint64_t>());
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    value = intern(text());
  } else if constexpr (is_a<T, std::optional>) {
    if (!json.is_null()) from_json(json, value.emplace());
  } else if constexpr (is_a<T, std::vector>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) from_json(item, value.emplace_back());
  } else if constexpr (is_a<T, std::variant>) {
    alternative_from_json(json, value, std::make_index_sequence<std::variant_size_v<T>>());
  } else {
    const auto& object = json.get_ref<const Json::object_t&>();
    value = T{};  // what is left out is the type's own default, which need not be that of the member it fills
    fields(value, [&](const char* name, auto& member) {
      if (const auto found = object.find(name); found != object.end()) from_json(found->second, member);
    });
  }
}

}  // namespace cuaudit::journal
