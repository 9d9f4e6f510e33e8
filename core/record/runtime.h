// One instance of the CUDA runtime, as far as recording needs it. A process may hold several.
#pragma once

#include <cstddef>

namespace cuaudit::record {

struct Runtime {
  bool is_static = false;
  bool old_status_codes = false;  // before 10.1
  bool old_batch_abi = false;
  int (*symbol_address)(void** address, const void* symbol) = nullptr;
  int (*symbol_size)(std::size_t* size, const void* symbol) = nullptr;
  int (*version)(int* version) = nullptr;
};

}  // namespace cuaudit::record
