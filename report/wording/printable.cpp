#include "report/wording/printable.h"

#include <locale>

#include "core/model/format.h"

namespace cuaudit::report {
namespace {

struct Character {
  char32_t code = 0;
  std::size_t length = 0;  // 0 if the bytes are not UTF-8
};

Character first_character(std::string_view text) {
  using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  static const auto& decoder = std::use_facet<Decoder>(std::locale::classic());
  const auto* begin = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* next = begin;
  char32_t code = 0;
  char32_t* filled = nullptr;
  std::mbstate_t state{};
  decoder.in(state, begin, begin + text.size(), next, &code, &code + 1, filled);
  return {code, static_cast<std::size_t>(next - begin)};
}

bool is_harmless(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool control = code < 0x20 || within(0x7f, 0x9f);
  const bool reorders_text = within(0x2028, 0x202e) || within(0x2066, 0x2069);
  const bool barred_from_xml = within(0xd800, 0xdfff) || within(0xfffe, 0xffff);
  return !control && !reorders_text && !barred_from_xml;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    if (length > 0 && is_harmless(code)) {
      result += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      result += text.front() == '\t' ? " " : formatted("\\x{:02x}", static_cast<unsigned char>(text.front()));
      text.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace cuaudit::report
