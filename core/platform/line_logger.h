// Lines of text through spdlog, to a destination that the caller chooses.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace spdlog {
class logger;
}

namespace cuaudit::platform {

// spdlog's own sinks buffer and hold a descriptor: a crash would lose lines, and a fork would write them twice.
class LineLogger {
 public:
  // `output` gets each line with its line end, and may throw.
  explicit LineLogger(std::function<void(std::string_view)> output);
  LineLogger(const LineLogger&) = delete;
  LineLogger& operator=(const LineLogger&) = delete;

  // The caller serialises calls. False once the output has thrown; nothing more is written then.
  bool write(std::string_view line);

 private:
  std::shared_ptr<spdlog::logger> logger_;
  bool failed_ = false;
};

}  // namespace cuaudit::platform
