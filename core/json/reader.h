// Reads JSON. RapidJSON stays behind this header.
#pragma once

#include <rapidjson/fwd.h>

#include <cstdint>
#include <memory>
#include <string_view>

namespace cuaudit::json {

class ThrowingAllocator;
using Parsed = rapidjson::GenericValue<rapidjson::UTF8<char>, rapidjson::MemoryPoolAllocator<ThrowingAllocator>>;

class ParsedDocument {
 public:
  // Throws FormatError.
  explicit ParsedDocument(std::string_view text);
  ParsedDocument(const ParsedDocument&) = delete;
  ParsedDocument& operator=(const ParsedDocument&) = delete;
  ~ParsedDocument();

  [[nodiscard]] const Parsed& root() const;

 private:
  struct Storage;
  std::unique_ptr<Storage> storage_;
};

// These throw FormatError for a value of another type.
bool as_flag(const Parsed& value);
std::uint64_t as_number(const Parsed& value);
std::string_view as_text(const Parsed& value);
std::size_t size_of(const Parsed& array);
const Parsed& item(const Parsed& array, std::size_t index);
// Null if the object has no such member.
const Parsed* find(const Parsed& object, std::string_view name);
const Parsed& member(const Parsed& object, std::string_view name);

bool is_null(const Parsed& value);
bool is_text(const Parsed& value);
bool is_count(const Parsed& value);
bool is_array(const Parsed& value);
bool is_object(const Parsed& value);
[[noreturn]] void throw_unknown(const Parsed& value);

}  // namespace cuaudit::json
