// Any bytes are either a log, whose events the rules can take, or a clear refusal.
#include <optional>
#include <sstream>

#include "audit/replay.h"
#include "journal/log_file.h"
#include "journal/reader.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cuaudit;
  std::istringstream in(std::string(reinterpret_cast<const char*>(data), size));
  Ledger ledger;
  std::optional<audit::Replay> replay(ledger);
  const auto begin_process = [&](Ledger next) {
    ledger = std::move(next);
    replay.emplace(ledger);
  };
  try {
    journal::read_log(in, {begin_process, [&](const Event& event) { replay->feed(event); }});
  } catch (const journal::FormatError&) {
    return 0;
  }
  return 0;
}
