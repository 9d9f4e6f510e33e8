// What the formats that are written as JSON share.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace cuaudit::report {

using Json = nlohmann::ordered_json;

struct Field {
  const char* name;
  mutable Json value;
};

// Json's own constructor from a list builds an array for each field, and copies every value as the object grows.
inline Json object_of(std::initializer_list<Field> fields) {
  Json::object_t object;
  object.reserve(fields.size());
  for (const Field& field : fields) object.emplace_back(field.name, std::move(field.value));
  return object;
}

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

// Invalid UTF-8 becomes U+FFFD.
inline std::string serialise(const Json& value) {
  return value.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace cuaudit::report
