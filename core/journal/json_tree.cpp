#include "core/journal/json_tree.h"

#include <nlohmann/json.hpp>

#include "core/journal/format_error.h"
#include "core/model/format.h"

namespace cuaudit::journal::json {
namespace {

std::string excerpt(const Value& value) {
  return value.is_structured() ? formatted("an {}", value.type_name()) : value.dump(-1, ' ', true).substr(0, 80);
}

const Value& expect(const Value& value, bool has_type, std::string_view type) {
  if (!has_type) throw FormatError(formatted("{} was expected, not {}", type, excerpt(value)));
  return value;
}

}  // namespace

Document::Document() : root_(std::make_shared<Value>()) {}

Document::Document(std::string_view text) try : root_(std::make_shared<Value>(Value::parse(text))) {
} catch (const Value::exception& error) {
  throw FormatError(error.what());
}

std::string Document::text() const { return root_->dump(-1, ' ', false, Value::error_handler_t::replace); }

void set(Value& value, bool flag) { value = flag; }
void set(Value& value, std::int64_t number) { value = number; }
void set(Value& value, std::uint64_t number) { value = number; }
void set(Value& value, std::string_view text) { value = text; }
void make_array(Value& value) { value = Value::array(); }
void make_object(Value& value) { value = Value::object(); }
Value& append(Value& array) { return array.emplace_back(); }
Value& add(Value& object, const char* name) { return object[name]; }

void remove_if_default(Value& object, const char* name, const Value& defaults) {
  if (const auto found = object.find(name); *found == defaults.at(name)) object.erase(found);
}

bool as_flag(const Value& value) { return expect(value, value.is_boolean(), "true or false").get<bool>(); }

std::uint64_t as_number(const Value& value) {
  return expect(value, value.is_number_integer(), "a whole number").get<std::uint64_t>();
}

const std::string& as_text(const Value& value) {
  return expect(value, value.is_string(), "a string").get_ref<const std::string&>();
}

std::size_t size_of(const Value& array) { return expect(array, array.is_array(), "an array").size(); }
const Value& item(const Value& array, std::size_t index) { return array[index]; }

const Value* find(const Value& object, const char* name) {
  const auto found = expect(object, object.is_object(), "an object").find(name);
  return found != object.end() ? &*found : nullptr;
}

const Value& member(const Value& object, const char* name) {
  const Value* found = find(object, name);
  if (found == nullptr) throw FormatError(formatted("\"{}\" is missing", name));
  return *found;
}

bool is_null(const Value& value) { return value.is_null(); }
void throw_unknown(const Value& value) { throw FormatError("unknown value " + excerpt(value)); }

}  // namespace cuaudit::journal::json
