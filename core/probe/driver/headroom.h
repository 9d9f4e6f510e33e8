// Whether the GPU can spare memory for cuaudit.
#pragma once

#include "core/probe/driver/driver.h"

namespace cuaudit::probe {

// A module, a stream and pinned host memory all take device memory, as the program's next stream or kernel will. So
// none is made on a GPU that is nearly full. A refusal stands until the program next allocates or frees.
bool has_headroom(const Driver& api, Bytes wanted = 0);
// Pinning takes only page tables, and is all that reading a copy back needs.
bool has_headroom_to_pin(const Driver& api);

}  // namespace cuaudit::probe
