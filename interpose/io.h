// A system call fails on a protected page where the program's own access would trap, so these wrappers release it
// first.
#pragma once

namespace cuaudit::interpose {

// A signal handler or the child of a vfork may call them, and must not enter the loader.
void resolve_io_functions();

}  // namespace cuaudit::interpose
