// Facts about host addresses that need no driver.
#pragma once

#include "model/operation.h"

namespace cuaudit::probe {

// Heap, this thread's stack or the program's writable globals; otherwise unknown. Makes no system call.
Place host_place(Address address);

// Asks the kernel, and so cannot fault.
bool is_readable(Range range);

// As above, but spares the system call inside a block that `place` knows.
bool is_readable(Range range, const Place& place);

}  // namespace cuaudit::probe
