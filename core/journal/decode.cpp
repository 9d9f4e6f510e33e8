#include <algorithm>

#include "core/journal/codec.h"
#include "core/journal/json_mapping.h"

namespace cuaudit::journal {
namespace {

template <class T>
T convert(const Json& json) {
  T value{};
  from_json(json, value);
  return value;
}

template <class Convert>
auto parse(std::string_view text, const Convert& then) {
  try {
    return then(Json::parse(text));
  } catch (const Json::exception& error) {
    throw FormatError(error.what());
  }
}

}  // namespace

template <class T>
T decode(std::string_view text) {
  return parse(text, convert<T>);
}

template ProcessInfo decode(std::string_view);
template Stack decode(std::string_view);
template Finding decode(std::string_view);

std::variant<Event, LogFraming> decode_log_line(std::string_view text) {
  return parse(text, [](const Json& json) -> std::variant<Event, LogFraming> {
    constexpr auto framing = type_names(static_cast<const LogFraming*>(nullptr));
    const auto& type = json.at("type").get_ref<const std::string&>();
    if (std::find(framing.begin(), framing.end(), type) != framing.end()) return convert<LogFraming>(json);
    return convert<Event>(json);
  });
}

}  // namespace cuaudit::journal
