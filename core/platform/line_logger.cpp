#include "core/platform/line_logger.h"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

namespace cuaudit::platform {
namespace {

class FunctionSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit FunctionSink(std::function<void(std::string_view)> output) : output_(std::move(output)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    output_(std::string(message.payload.data(), message.payload.size()) + '\n');
  }
  void flush_() override {}

  std::function<void(std::string_view)> output_;
};

}  // namespace

LineLogger::LineLogger(std::function<void(std::string_view)> output)
    : logger_(std::make_shared<spdlog::logger>("cuaudit", std::make_shared<FunctionSink>(std::move(output)))) {
  logger_->set_error_handler([this](const std::string& /*message*/) { failed_ = true; });
}

bool LineLogger::write(std::string_view line) {
  if (!failed_) logger_->log(spdlog::level::info, spdlog::string_view_t(line.data(), line.size()));
  return !failed_;
}

}  // namespace cuaudit::platform
