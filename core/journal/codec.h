// One line of JSON for each stored value. The JSON library stays behind this header.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/model/event.h"
#include "core/model/process_record.h"

namespace cuaudit::journal {

// The lines of a finished log that are not events.
struct LogHeader {
  std::uint32_t cuaudit_log = 0;     // the format's version
  std::uint64_t processes = 0;       // that follow; 0 if the log does not say
  std::optional<Ending> ending;      // of the program that the command ran
  std::vector<Unchecked> unchecked;  // of the whole run: the processes that are not in the log
};

struct LogProcess {
  ProcessInfo info;
  bool exited = false;
  bool cut = false;
  std::vector<OpenCall> open_calls;
  bool still_running = false;
  int exit_status = 0;
};

struct LogSite {
  SiteId id = SiteId::none;
  Site site;
};

struct LogEnd {};

using LogFraming = std::variant<LogHeader, LogProcess, LogSite, LogEnd>;

// For ProcessInfo, Stack, Unchecked, Finding, Event and LogFraming.
template <class T>
std::string encode(const T& value);

// For ProcessInfo, Stack, Unchecked, Finding, FindingV1 and SnapshotFields. Throws FormatError.
template <class T>
T decode(std::string_view text);

// Throws FormatError.
std::variant<Event, LogFraming> decode_log_line(std::string_view text);

}  // namespace cuaudit::journal
