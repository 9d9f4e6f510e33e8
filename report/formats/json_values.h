// What the formats that are written as JSON share.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace cuaudit::report {

using Json = nlohmann::ordered_json;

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
