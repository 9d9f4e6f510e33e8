// Takes the labels of kernels and Views from Kokkos's tools interface.
#pragma once

namespace cuaudit::interpose {

// Before the program starts, so that any tool of the user's replaces cuaudit's callbacks.
void attach_to_kokkos();

}  // namespace cuaudit::interpose
