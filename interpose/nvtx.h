// Takes the names of ranges, and the names and regions of memory, from NVTX.
#pragma once

namespace cuaudit::interpose {

// Unless another tool has asked for NVTX's calls.
void request_nvtx();

}  // namespace cuaudit::interpose
