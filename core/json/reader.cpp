#include "core/json/reader.h"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/writer.h>

#include <array>
#include <new>

#include "core/model/format.h"
#include "core/model/format_error.h"

namespace cuaudit::json {

// RapidJSON writes through the null pointer that its own allocator returns when memory has run out.
class ThrowingAllocator : public rapidjson::CrtAllocator {
 public:
  // NOLINTBEGIN(readability-identifier-naming)
  void* Malloc(std::size_t size) { return Realloc(nullptr, 0, size); }
  void* Realloc(void* block, std::size_t old_size, std::size_t size) {
    void* moved = CrtAllocator::Realloc(block, old_size, size);
    if (moved == nullptr && size != 0) throw std::bad_alloc();
    return moved;
  }
  // NOLINTEND(readability-identifier-naming)
};

namespace {

std::string excerpt(const Parsed& value) {
  if (value.IsObject() || value.IsArray()) return value.IsObject() ? "an object" : "an array";
  rapidjson::StringBuffer text;
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> writer(text);
  value.Accept(writer);
  return std::string(text.GetString()).substr(0, 80);
}

const Parsed& expect(const Parsed& value, bool has_type, std::string_view type) {
  if (!has_type) throw FormatError(formatted("{} was expected, not {}", type, excerpt(value)));
  return value;
}

}  // namespace

struct ParsedDocument::Storage {
  explicit Storage(std::string_view source) : text(source) {}  // NOLINT(cppcoreguidelines-pro-type-member-init)

  std::string text;  // parsed in place
  alignas(8) std::array<char, 16384> first_block;
  Parsed::AllocatorType pool{first_block.data(), first_block.size()};
  rapidjson::GenericDocument<rapidjson::UTF8<>, Parsed::AllocatorType, ThrowingAllocator> document{&pool};
};

ParsedDocument::ParsedDocument(std::string_view text) : storage_(std::make_unique<Storage>(text)) {
  if (text.find('\0') != std::string_view::npos) throw FormatError("not JSON: it holds a zero byte");
  // The iterative parser cannot overflow the stack.
  const auto& document = storage_->document.ParseInsitu<rapidjson::kParseIterativeFlag>(storage_->text.data());
  if (document.HasParseError()) {
    throw FormatError(formatted("not JSON: at byte {}: {}", document.GetErrorOffset() + 1,
                                rapidjson::GetParseError_En(document.GetParseError())));
  }
}

ParsedDocument::~ParsedDocument() = default;

const Parsed& ParsedDocument::root() const { return storage_->document; }

bool as_flag(const Parsed& value) { return expect(value, value.IsBool(), "true or false").GetBool(); }

std::uint64_t as_number(const Parsed& value) {
  if (value.IsUint64()) return value.GetUint64();
  return static_cast<std::uint64_t>(expect(value, value.IsInt64(), "a whole number").GetInt64());
}

std::string_view as_text(const Parsed& value) {
  return {expect(value, value.IsString(), "a string").GetString(), value.GetStringLength()};
}

std::size_t size_of(const Parsed& array) { return expect(array, array.IsArray(), "an array").Size(); }
const Parsed& item(const Parsed& array, std::size_t index) { return array.Begin()[index]; }

const Parsed* find(const Parsed& object, std::string_view name) {
  for (const auto& each : expect(object, object.IsObject(), "an object").GetObject()) {
    if (std::string_view(each.name.GetString(), each.name.GetStringLength()) == name) return &each.value;
  }
  return nullptr;
}

const Parsed& member(const Parsed& object, std::string_view name) {
  const Parsed* found = find(object, name);
  if (found == nullptr) throw FormatError(formatted("\"{}\" is missing", name));
  return *found;
}

bool is_null(const Parsed& value) { return value.IsNull(); }
bool is_text(const Parsed& value) { return value.IsString(); }
bool is_count(const Parsed& value) { return value.IsUint64(); }
bool is_array(const Parsed& value) { return value.IsArray(); }
bool is_object(const Parsed& value) { return value.IsObject(); }
void throw_unknown(const Parsed& value) { throw FormatError("unknown value " + excerpt(value)); }

}  // namespace cuaudit::json
