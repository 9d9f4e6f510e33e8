// With --log, a process's events go to a file beside its journal, to be joined with their call sites afterwards.
#pragma once

#include <filesystem>

#include <tuple>
#include "core/journal/mapping.h"
#include "core/model/direct_mapped.h"
#include "core/model/event.h"
#include "core/platform/line_logger.h"

namespace cuaudit::journal {

class EventLog {
 public:
  // Throws std::system_error.
  explicit EventLog(const std::filesystem::path& journal);

  // The caller serialises calls. False once the disk is full.
  bool write(Event event);

 private:
  using Sums = std::tuple<double, double, double>;

  void repeat_sums(Summary& summary);
  void append(std::string_view text);

  std::filesystem::path file_;
  Mapping window_;
  std::size_t size_ = 0;
  platform::LineLogger logger_{[this](std::string_view line) { append(line); }};
  DirectMapped<std::optional<Sums>, 1024> sums_;  // by the hash of the bytes
};

}  // namespace cuaudit::journal
