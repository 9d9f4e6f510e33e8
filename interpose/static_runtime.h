// Redirects the functions of a statically linked runtime to the wrappers. That needs no GPU, unlike CUPTI.
#pragma once

#include "core/model/basics.h"

namespace cuaudit::interpose {

// For the program and the libraries that it was started with.
void redirect_static_runtimes();

// `caller` is about to load the driver, as a runtime does at its first call.
void on_driver_wanted(Address caller, const Address* return_slot);

}  // namespace cuaudit::interpose
