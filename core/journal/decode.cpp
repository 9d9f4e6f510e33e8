#include "core/journal/json_mapping.h"
#include "core/journal/version_1_log.h"

namespace cuaudit::journal {
namespace {

template <class T>
T convert(const json::ParsedDocument& document) {
  T value{};
  from_json(document.root(), value);
  return value;
}

}  // namespace

template <class T>
T decode(std::string_view text) {
  return convert<T>(json::ParsedDocument(text));
}

template ProcessInfo decode(std::string_view);
template Stack decode(std::string_view);
template Unchecked decode(std::string_view);
template Finding decode(std::string_view);
template FindingV1 decode(std::string_view);
template SnapshotFields decode(std::string_view);

std::variant<Event, LogFraming> decode_log_line(std::string_view text) {
  constexpr auto framing = type_names(static_cast<const LogFraming*>(nullptr));
  const json::ParsedDocument line(text);
  const std::string_view type = json::as_text(json::member(line.root(), "type"));
  if (std::ranges::find(framing, type) != framing.end()) return convert<LogFraming>(line);
  return convert<Event>(line);
}

}  // namespace cuaudit::journal
