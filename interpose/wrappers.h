// The wrappers of the runtime's functions. They are exported, and a static runtime's functions jump to them too.
#pragma once

#include "interpose/runtimes.h"

namespace cuaudit::interpose {

// Set by the jump from a static runtime, for the wrapper that it lands in.
extern constinit thread_local const LinkedRuntime* redirected_from;

// Null for an API that has none.
void* wrapper_for(Api api, bool per_thread);

}  // namespace cuaudit::interpose
