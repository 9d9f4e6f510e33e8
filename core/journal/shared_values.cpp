// Quotes inside a JSON string are escaped, so a quoted name between punctuation can only be a member's.
#include "core/journal/shared_values.h"

#include <algorithm>
#include <array>

#include "core/model/format.h"
#include "core/model/format_error.h"
#include "core/model/text.h"

namespace cuaudit::journal {
namespace {

constexpr std::size_t id_limit = 8192;
constexpr std::size_t shortest_shared = 32;
constexpr std::size_t longest_shared = 32768;

constexpr auto shared_members = std::to_array<std::string_view>(
    {R"("kernel":)", R"("symbol":)", R"("type":)", R"("function":)", R"("location":)", R"("callers":)",
     R"("arguments":)", R"("watches":)", R"("pointers":)", R"("contents":)", R"("footprint":)", R"("module":)",
     R"("file":)", R"("build_id":)"});

// The string, object or array at the start of the text.
std::string_view first_value(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); at++) {
    const char letter = text[at];
    if (in_string && letter == '\\') at++;
    if (letter == '"') in_string = !in_string;
    if (!in_string && (letter == '{' || letter == '[')) depth++;
    if (!in_string && (letter == '}' || letter == ']')) depth--;
    if (!in_string && depth <= 0) return text.substr(0, at + 1);
  }
  return text;
}

// Takes these tokens off the front of the text, with any spaces between them.
bool skip(std::string_view& text, std::initializer_list<std::string_view> tokens) {
  std::string_view rest = text;
  for (const std::string_view token : tokens) {
    rest = trim(rest);
    if (!rest.starts_with(token)) return false;
    rest.remove_prefix(token.size());
  }
  text = rest;
  return true;
}

// Takes an id and the punctuation behind it off the front of the text.
std::size_t take_id(std::string_view& text, char end) {
  const auto [digits, rest] = split_once(text, end);
  const std::optional<std::uint64_t> id = parse_number(trim(digits));
  if (!id || *id >= id_limit) throw FormatError(formatted("a value's id must be a number below {}", id_limit));
  text = rest;
  return *id;
}

}  // namespace

std::string ValueSharer::with_references(std::string_view text) {
  std::string result;
  const auto take = [&](std::size_t size) {
    result += text.substr(0, size);
    text.remove_prefix(std::min(size, text.size()));
  };
  const auto share = [&] {
    const std::string_view value = first_value(text);
    result += reference_to(value);
    text.remove_prefix(value.size());
  };
  const auto share_items = [&] {
    for (take(1); text.starts_with('{'); take(1)) share();
  };
  if (text.starts_with('[')) share_items();
  for (take(text.find('"')); !text.empty(); take(text.find('"'))) {
    const std::string_view name = text.substr(0, first_value(text).size() + 1);
    take(name.size());
    if (std::ranges::count(shared_members, name) != 0) share();
    if (name == R"("readings":)") share_items();
  }
  return result;
}

std::string ValueSharer::reference_to(std::string_view value) {
  // A value must not lose its id to another of the same line.
  if (value.size() < shortest_shared || value.size() > longest_shared || ++used_in_line_ >= id_limit)
    return std::string(value);
  if (const auto known = by_text_.find(value); known != by_text_.end()) {
    kept_.splice(kept_.end(), kept_, known->second);
  } else {
    const std::string text = with_references(value);
    std::size_t id = kept_.size();
    if (id == id_limit) {
      id = kept_.front().id;
      by_text_.erase(kept_.front().text);
      kept_.pop_front();
    }
    kept_.push_back({std::string(value), id});
    by_text_.emplace(kept_.back().text, std::prev(kept_.end()));
    out_ << R"({"type":"value","id":)" << id << R"(,"value":)" << text << "}\n";
  }
  return formatted(R"({{"ref":{}}})", kept_.back().id);
}

void ValueSharer::write(std::string_view line) {
  used_in_line_ = 0;
  const std::string text = with_references(line);
  out_ << text << '\n';
}

const std::string* SharedValues::take(std::string_view line, std::size_t line_limit) {
  std::optional<std::size_t> defined;
  if (skip(line, {"{", R"("type")", ":", R"("value")", ",", R"("id")", ":"})) {
    defined = take_id(line, ',');
    if (!skip(line, {R"("value")", ":"}) || !line.ends_with('}')) throw FormatError("a value's line is not whole");
    line.remove_suffix(1);
  }
  const std::size_t limit = defined ? 2 * longest_shared : line_limit;
  constexpr std::string_view mark = R"("ref":)";
  line_.clear();
  for (std::size_t at = line.find(mark); at != std::string_view::npos; at = line.find(mark)) {
    const std::string_view in_front = trim(line.substr(0, at));
    if (!in_front.ends_with('{')) throw FormatError("a reference is not an object of its own");
    line.remove_prefix(at + mark.size());
    const std::size_t id = take_id(line, '}');
    if (id >= values_.size() || values_[id].empty()) throw FormatError(formatted("no earlier line has value {}", id));
    line_.append(in_front.substr(0, in_front.size() - 1)) += values_[id];
    if (line_.size() > limit) break;
  }
  line_ += line;
  if (line_.size() > limit) throw FormatError("longer than the limit of " + format_size(limit));
  if (!defined) return &line_;
  values_.resize(std::max(values_.size(), *defined + 1));
  values_[*defined] = line_;
  return nullptr;
}

}  // namespace cuaudit::journal
