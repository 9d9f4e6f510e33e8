// Any bytes are either a baseline or a clear refusal.
#include <stdexcept>

#include "report/accept/baseline.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const cuaudit::report::Baseline baseline({reinterpret_cast<const char*>(data), size});
    if (baseline.accepts(std::array{cuaudit::report::Diagnostic{}}).at(0))
      __builtin_trap();  // an entry with no fingerprint
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 0;
}
