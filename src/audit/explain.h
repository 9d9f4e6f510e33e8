// Finds the explanation that a rule's file holds.
#pragma once

#include "model/rules.h"

namespace cuaudit::audit {

const Explanation& explain(Rule rule);

}  // namespace cuaudit::audit
