// Any bytes are either a journal or a clear refusal.
#include "core/journal/reader.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    cuaudit::journal::parse_journal(std::as_bytes(std::span(data, size)));
  } catch (const cuaudit::FormatError&) {
    return 0;
  }
  return 0;
}
