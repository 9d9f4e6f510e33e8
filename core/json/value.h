// Writes JSON. RapidJSON stays behind this header.
#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace cuaudit::json {

// It is held as its text, on one line.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Value() = default;
  Value(std::same_as<bool> auto flag) : text_(flag ? "true" : "false") {}
  template <std::integral Number>
  requires(!std::same_as<Number, bool>) Value(Number number) : text_(std::to_string(number)) {}
  // One that is not finite becomes null.
  Value(double number);
  // Invalid UTF-8 becomes U+FFFD.
  Value(std::string_view text);
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  struct Member;
  static Value object(std::initializer_list<Member> members);

  template <class Items, class Convert = std::identity>
  static Value array(const Items& items, Convert convert = {}) {
    Value result;
    result.text_ = "[]";
    for (const auto& item : items) result.add_item(Value(convert(item)).text_);
    return result;
  }

  // To an object. The name must need no escaping.
  void add(std::string_view name, const Value& value);

  [[nodiscard]] const std::string& text() const { return text_; }
  // In ASCII, on indented lines.
  [[nodiscard]] std::string indented() const;

 private:
  template <class... Parts>
  void add_item(const Parts&... parts) {
    const char closing = text_.back();
    text_.pop_back();
    if (text_.size() > 1) text_ += ',';
    ((text_ += parts), ...) += closing;
  }

  std::string text_ = "null";
};

struct Value::Member {
  std::string_view name;
  Value value;
};

}  // namespace cuaudit::json
