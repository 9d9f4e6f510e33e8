// Waits for a GPU to have no work, by polling, so that the wait can be given up.
#pragma once

#include <chrono>

#include "core/model/event.h"
#include "core/model/function_ref.h"

namespace cuaudit::record {

class Session;

enum class Idleness : std::uint8_t { idle, busy, faulted };

// For all work that `call`'s GPU is known to have. It gives up once `progress` has not changed for `patience`. No other
// thread may queue work meanwhile, and no stream may be capturing.
Idleness wait_until_idle(Session& session, const Call& call, std::chrono::milliseconds patience,
                         FunctionRef<std::uint64_t()> progress);

}  // namespace cuaudit::record
