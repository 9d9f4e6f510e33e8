// What the library does at load, dlopen, fork and exit.
#pragma once

#define CUAUDIT_EXPORT extern "C" __attribute__((visibility("default")))

namespace cuaudit::interpose {

// Does its work once, at load or at the first CUDA call, whichever comes first.
void start_up();

}  // namespace cuaudit::interpose
