// Records what the program says of its memory. A process that has not used CUDA has none, so these start no session.
#pragma once

#include <string_view>

#include "core/model/event.h"
#include "core/platform/stacks.h"

namespace cuaudit::process {

// For a name or a View.
void name_memory(Annotation::Says says, Range range, std::string_view name) noexcept;

// For the rest. `api` must last as long as the process.
void change_region(Annotation::Says says, Range range, std::string_view api, platform::ReturnSlot caller) noexcept;

}  // namespace cuaudit::process
