// Finds the explanation that a rule's file holds.
#pragma once

#include "core/model/rules.h"

namespace cuaudit::rules {

const Explanation& explain(Rule rule);

}  // namespace cuaudit::rules
