// The table of rules, as data. Its rows are in rules.def.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/model/names.h"

namespace cuaudit {

enum class Level : std::uint8_t { note, warning, error };
template <>
inline constexpr auto names_of<Level> = spelled("note", "warning", "error");

enum class Rule : std::uint8_t {
#define RULE(name, id, level) name,
#include "core/model/rules.def"
};

struct RuleInfo {
  Rule rule;
  std::string_view id;
  Level level;
};

inline constexpr auto rule_table = std::to_array<RuleInfo>({
#define RULE(name, id, level) {Rule::name, id, Level::level},
#include "core/model/rules.def"
});

constexpr const RuleInfo& info(Rule rule) { return rule_table.at(static_cast<std::size_t>(rule)); }

constexpr std::optional<Rule> rule_named(std::string_view id) {
  for (const RuleInfo& row : rule_table) {
    if (row.id == id) return row.rule;
  }
  return std::nullopt;
}

// What `cuaudit explain` and the rule reference say. Each rule's file holds its own.
struct Explanation {
  std::string_view summary;  // one sentence
  std::string_view details;  // when it fires and when it stays quiet
  std::string_view faulty;   // a few lines of CUDA C++
  std::string_view fixed;
};

}  // namespace cuaudit
