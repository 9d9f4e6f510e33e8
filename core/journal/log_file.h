// The finished call log of --log: every event of every process, with call sites resolved. One JSON object a line.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

#include "core/model/event.h"
#include "core/model/process_record.h"

namespace cuaudit::journal {

void write_log_header(std::ostream& out, std::size_t processes, std::optional<Ending> ending,
                      std::vector<Unchecked> unchecked = {});

// Appends one process: the events that lie beside its journal, and the `sites` of its record.
void write_log_process(std::ostream& out, const std::filesystem::path& journal, const ProcessRecord& record);

// Deletes the events that lie beside a journal, if any.
void remove_events(const std::filesystem::path& journal);

struct LogVisitor {
  // A process begins. The record holds all that does not follow from its events: process, sites and how it ended.
  std::function<void(ProcessRecord)> process;
  std::function<void(const Event&)> event;
  std::function<void(Ending)> ending = [](Ending /*unused*/) {};
  std::function<void(const Unchecked&)> unchecked = [](const Unchecked& /*unused*/) {};  // of the whole run
};

enum class LogEnding : std::uint8_t { whole, cut_inside_process, cut_between_processes };

// Visits every whole line. Throws FormatError, naming the line.
LogEnding read_log(std::istream& in, const LogVisitor& visitor);

}  // namespace cuaudit::journal
