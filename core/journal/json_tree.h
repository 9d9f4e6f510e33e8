// The few operations on JSON values that the mapping needs. They are out of line, so that the JSON library is compiled
// once and not into each instantiation of the mapping.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace cuaudit::journal::json {

using Value = nlohmann::json;

class Document {
 public:
  Document();
  // Throws FormatError.
  explicit Document(std::string_view text);

  [[nodiscard]] Value& root() const { return *root_; }
  // On one line. Invalid UTF-8 becomes U+FFFD.
  [[nodiscard]] std::string text() const;

 private:
  std::shared_ptr<Value> root_;
};

void set(Value& value, bool flag);
void set(Value& value, std::int64_t number);
void set(Value& value, std::uint64_t number);
void set(Value& value, std::string_view text);
void make_array(Value& value);
void make_object(Value& value);
Value& append(Value& array);
Value& add(Value& object, const char* name);
void remove_if_default(Value& object, const char* name, const Value& defaults);

// These throw FormatError for a value of another type.
bool as_flag(const Value& value);
std::uint64_t as_number(const Value& value);
const std::string& as_text(const Value& value);
std::size_t size_of(const Value& array);
const Value& item(const Value& array, std::size_t index);
// Null if the object has no such member.
const Value* find(const Value& object, const char* name);
const Value& member(const Value& object, const char* name);

bool is_null(const Value& value);
[[noreturn]] void throw_unknown(const Value& value);

}  // namespace cuaudit::journal::json
