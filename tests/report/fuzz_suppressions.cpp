// Any bytes are either suppressions that can be matched or a clear refusal.
#include <stdexcept>

#include "report/accept/suppressions.h"
#include "report/wording/printable.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cuaudit::report;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    for (const Suppression& suppression : parse_suppressions(text)) {
      const bool plain = suppression.pattern.find_first_of("^$") == std::string::npos;
      const Diagnostic entry{.rule = suppression.rule.value_or(cuaudit::Rule::leak), .kernel = std::string(text)};
      if (!suppression.matches(entry) && plain) __builtin_trap();  // each pattern occurs in its own file
    }
  } catch (const std::invalid_argument& error) {
    if (printable(error.what()).find('\n') != std::string::npos) __builtin_trap();
  }
  return 0;
}
