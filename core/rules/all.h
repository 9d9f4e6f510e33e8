// Every rule's definition.
#pragma once

#include <span>

#include "core/rules/engine/check.h"

namespace cuaudit::rules {

#define RULE(name, id, level) extern const RuleDefinition name;
#include "core/model/rules.def"

// Indexed by Rule.
std::span<const RuleDefinition* const> all_rules();

}  // namespace cuaudit::rules
