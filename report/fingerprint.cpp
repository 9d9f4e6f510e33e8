#include "report/fingerprint.h"

#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "core/model/format.h"

namespace cuaudit::report {
namespace {

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// "12", "0x7f00" or "4.0 MiB".
std::size_t quantity_length(std::string_view text) {
  std::size_t length = std::min(text.find_first_not_of("0123456789abcdefx."), text.size());
  for (const std::string_view unit : {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}) {
    if (text.substr(length).starts_with(unit)) return length + unit.size();
  }
  return length;
}

// Neither a formatter nor a trailing comment changes the result.
std::string bare_code(std::string_view source) {
  std::string code(source.substr(0, source.find("//")));
  std::erase_if(code, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return code;
}

XXH64_hash_t content_hash(const Diagnostic& entry) {
  const Frame place = entry.location.value_or(Frame{});
  const std::string file = std::filesystem::path(place.file.empty() ? place.module : place.file).filename();
  const std::string text =
      formatted("{}\n{}\n{}\n{}\n{}", info(entry.rule).id, message_kind(entry.message), file,
                place.function.substr(0, place.function.find(" [clone ")), bare_code(entry.source));
  return XXH3_64bits(text.data(), text.size());
}

bool comes_first(const Diagnostic* a, const Diagnostic* b) {
  if (!a->location || !b->location) return a->location.has_value() && !b->location.has_value();
  const Frame& x = *a->location;
  const Frame& y = *b->location;
  return std::tie(x.file, x.line, x.offset) < std::tie(y.file, y.line, y.offset);
}

}  // namespace

std::string message_kind(std::string_view message) {
  std::string kind;
  bool in_name = false;
  while (!message.empty()) {
    const char letter = message.front();
    if (letter == '`') in_name = !in_name;
    const bool quantity = !in_name && is_digit(letter) && (kind.empty() || !is_word_letter(kind.back()));
    kind += quantity ? '#' : letter;
    message.remove_prefix(quantity ? quantity_length(message) : 1);
  }
  return kind;
}

std::string place_key(const std::optional<Frame>& place) {
  if (!place) return {};
  if (place->file.empty()) return formatted("{}+{:x}", place->module, place->offset);
  return formatted("{}:{}", place->file, place->line);
}

void assign_fingerprints(std::span<Diagnostic> entries) {
  std::map<XXH64_hash_t, std::vector<Diagnostic*>> alike;
  for (Diagnostic& entry : entries) alike[content_hash(entry)].push_back(&entry);
  for (auto& [hash, group] : alike) {
    std::stable_sort(group.begin(), group.end(), comes_first);
    for (std::size_t i = 0; i < group.size(); i++) group[i]->fingerprint = formatted("{:016x}-{}", hash, i + 1);
  }
}

}  // namespace cuaudit::report
