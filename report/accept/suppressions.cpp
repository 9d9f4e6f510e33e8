#include "report/accept/suppressions.h"

#include <algorithm>
#include <stdexcept>

#include "core/model/format.h"
#include "core/model/text.h"

namespace cuaudit::report {
namespace {

// A # inside a word is no comment: lambdas are named {lambda()#1}.
std::string_view without_comment(std::string_view line) {
  if (line.starts_with('#')) return {};
  return line.substr(0, std::min(line.find(" #"), line.find("\t#")));
}

Suppression parse_line(std::string_view line, std::size_t number) {
  constexpr std::size_t quote_limit = 80;
  const auto [name, pattern] = split_once(line, ':');
  if (trim(pattern).empty()) {
    throw std::invalid_argument(
        formatted("line {}: expected rule:pattern, not `{}`", number, line.substr(0, quote_limit)));
  }
  const auto rule = rule_named(trim(name));
  if (!rule && trim(name) != "*") {
    throw std::invalid_argument(formatted("line {}: `{}` is not a rule; `cuaudit explain` lists them", number,
                                          trim(name).substr(0, quote_limit)));
  }
  return {rule, std::string(trim(pattern)), number};
}

}  // namespace

bool pattern_matches(std::string_view pattern, std::string_view text) {
  bool anchored = pattern.starts_with('^');
  if (anchored) pattern.remove_prefix(1);
  const bool to_end = pattern.ends_with('$');
  if (to_end) pattern.remove_suffix(1);
  for (;; anchored = false) {
    const bool last = pattern.find('*') == std::string_view::npos;
    const auto [piece, rest] = split_once(pattern, '*');
    if (last && to_end) return anchored ? text == piece : text.ends_with(piece);
    const std::size_t at = text.find(piece);
    if (at == std::string_view::npos || (anchored && at != 0)) return false;
    if (last) return true;
    text.remove_prefix(at + piece.size());
    pattern = rest;
  }
}

bool Suppression::matches(const Diagnostic& entry) const {
  const auto fits = [&](const std::string& text) { return !text.empty() && pattern_matches(pattern, text); };
  const auto fits_frame = [&](const Frame& frame) {
    return fits(frame.function) || fits(frame.file) || fits(frame.module) ||
           (!frame.file.empty() && fits(formatted("{}:{}", frame.file, frame.line)));
  };
  if (rule && rule != entry.rule) return false;
  return fits(entry.kernel) || (entry.location && fits_frame(*entry.location)) ||
         std::ranges::any_of(entry.callers, fits_frame) || std::ranges::any_of(entry.native, fits_frame) ||
         std::ranges::any_of(entry.skipped, fits_frame);
}

std::vector<Suppression> parse_suppressions(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.find('\0') != std::string_view::npos) throw std::invalid_argument("not text in UTF-8: it holds zero bytes");
  std::vector<Suppression> suppressions;
  for (std::size_t number = 1; !text.empty(); number++) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trim(without_comment(trim(text.substr(0, end))));
    if (!line.empty()) suppressions.push_back(parse_line(line, number));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return suppressions;
}

}  // namespace cuaudit::report
