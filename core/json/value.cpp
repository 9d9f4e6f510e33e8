#include "core/json/value.h"

#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>

#include <cmath>

namespace cuaudit::json {
namespace {

// NOLINTBEGIN(readability-identifier-naming)
struct StringOutput {
  using Ch = char;
  void Put(char letter) { text += letter; }
  void Flush() {}
  friend void PutUnsafe(StringOutput& out, char letter) { out.Put(letter); }
  std::string text;
};
// NOLINTEND(readability-identifier-naming)

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    rapidjson::MemoryStream input(text.data(), text.size());
    unsigned code = 0;
    const bool decoded = rapidjson::UTF8<>::Decode(input, &code);
    valid += decoded ? text.substr(0, input.Tell()) : "\uFFFD";
    text.remove_prefix(decoded ? input.Tell() : 1);
  }
  return valid;
}

}  // namespace

Value::Value(double number) {
  if (!std::isfinite(number)) return;
  StringOutput out;
  rapidjson::Writer<StringOutput>(out).Double(number);
  text_ = std::move(out.text);
}

Value::Value(std::string_view text) {
  const std::string valid = valid_utf8(text);
  StringOutput out;
  rapidjson::Writer<StringOutput>(out).String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  text_ = std::move(out.text);
}

Value Value::object(std::initializer_list<Member> members) {
  Value result;
  result.text_ = "{}";
  for (const Member& member : members) result.add(member.name, member.value);
  return result;
}

void Value::add(std::string_view name, const Value& value) { add_item('"', name, "\":", value.text_); }

std::string Value::indented() const {
  StringOutput out;
  rapidjson::PrettyWriter<StringOutput, rapidjson::UTF8<>, rapidjson::ASCII<>> writer(out);
  writer.SetIndent(' ', 2);
  rapidjson::StringStream input(text_.c_str());
  rapidjson::Reader().Parse<rapidjson::kParseFullPrecisionFlag>(input, writer);
  return std::move(out.text) + '\n';
}

}  // namespace cuaudit::json
