// Whether the GPU can spare memory for cuaudit.
#pragma once

#include "core/probe/driver/driver.h"

namespace cuaudit::probe {

// Loading a module and pinning host memory both take device memory, as the program's next stream or kernel will. So
// neither is done on a GPU that is nearly full. A refusal stands until the program next allocates or frees.
bool has_headroom(const Driver& api, Bytes wanted = 0);

}  // namespace cuaudit::probe
