// --inject: chooses the calls to harm, and harms copies.
#pragma once

#include "core/record/session.h"

namespace cuaudit::record {

// Counts the call against every injection, and returns the first that chooses it.
const Injection* choose_injection(Session& session, const Call& call, bool captured);

Status status_for(const Injection& injection, const Call& call);

// For `drop` and `cut` this stands in for the call. For `flip` it comes after it.
void inject_into_copy(InjectedFault harm, const Call& call);

}  // namespace cuaudit::record
