// With --log, a process's events go to a file beside its journal, to be joined with their call sites afterwards.
#pragma once

#include <filesystem>
#include <memory>

#include "model/event.h"

namespace spdlog {
class logger;
}

namespace cuaudit::journal {

class EventLog {
 public:
  // Throws std::system_error.
  explicit EventLog(const std::filesystem::path& journal);

  // The caller serialises calls. False once the disk is full.
  bool write(const Event& event);

 private:
  std::shared_ptr<spdlog::logger> logger_;
  bool failed_ = false;
};

}  // namespace cuaudit::journal
