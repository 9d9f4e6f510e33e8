// A thread that blocks SIGSEGV is killed by an access to a protected page, so under --deep none may block it.
#pragma once

namespace cuaudit::interpose {

void prepare_signal_masks();

}  // namespace cuaudit::interpose
