// The process's life as the library sees it: load, dlopen, fork and exit.
#pragma once

namespace cuaudit::interpose {

// Does its work once, at load or at the first CUDA call, whichever comes first.
void start_up();

// Changes whenever the program opens a library, after which an address may belong to another module.
unsigned libraries_opened();

}  // namespace cuaudit::interpose
