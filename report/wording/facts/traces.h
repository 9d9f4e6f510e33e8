// The wording of the findings that have a traced access, among kinds that may lack one.
#pragma once

#include "report/wording/facts/wording.h"

namespace cuaudit::report {

Wording word_traced(const Subject& subject, const facts::KernelOverrun& facts, const KernelAccess& access);
Wording word_traced(const Subject& subject, const facts::UninitializedInput& facts, const KernelAccess& access);

}  // namespace cuaudit::report
