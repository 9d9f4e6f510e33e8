// Any bytes are either a log, whose events the rules can take, or a clear refusal.
#include <optional>
#include <sstream>

#include "core/journal/log_file.h"
#include "core/journal/reader.h"
#include "core/rules/engine/replay.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cuaudit;
  std::istringstream in(std::string(reinterpret_cast<const char*>(data), size));
  ProcessRecord record;
  std::optional<rules::Replay> replay(record);
  const auto begin_process = [&](ProcessRecord next) {
    record = std::move(next);
    replay.emplace(record);
  };
  try {
    journal::read_log(in, {begin_process, [&](const Event& event) { replay->feed(event); }});
  } catch (const FormatError&) {
    return 0;
  }
  return 0;
}
