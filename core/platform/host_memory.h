// Facts about host addresses that need no driver.
#pragma once

#include <span>

#include "core/model/operation.h"

namespace cuaudit::platform {

// Heap, this thread's stack or the program's writable globals; otherwise unknown. Makes no system call.
PointerInfo describe_host_pointer(Address address);

// As above, but knows a heap block only by its first byte, which takes one load.
Memory host_memory_from(Address address);

// Asks the kernel, and so cannot fault.
bool is_readable(Range range);

// Copies through the kernel, which fails where a plain read would fault.
bool read_safely(Address from, std::span<std::byte> to);

// As `is_readable`, but spares the system call inside a block that `place` knows.
bool is_readable(Range range, const PointerInfo& place);

}  // namespace cuaudit::platform
