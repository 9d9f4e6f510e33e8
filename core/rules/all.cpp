#include "core/rules/all.h"

#include <array>

#include "core/rules/engine/explain.h"

namespace cuaudit::rules {

std::span<const RuleDefinition* const> all_rules() {
  static constexpr std::array rules{
#define RULE(name, id, level) &(name),
#include "core/model/rules.def"
  };
  return rules;
}

const Explanation& explain(Rule rule) { return all_rules()[raw(rule)]->explanation; }

}  // namespace cuaudit::rules
