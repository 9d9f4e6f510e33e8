#include "journal/event_log.h"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <algorithm>
#include <cstring>

#include "journal/codec.h"
#include "journal/format.h"
#include "journal/mapping.h"

namespace cuaudit::journal {
namespace {

// spdlog's file sinks buffer and hold a descriptor: a crash would lose lines, and a fork would write them twice.
class MappedSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit MappedSink(std::filesystem::path file) : file_(std::move(file)) { create_private(file_); }

 private:
  static constexpr std::size_t window_size = 262144;

  void sink_it_(const spdlog::details::log_msg& message) override {
    append({message.payload.data(), message.payload.size()});
    append("\n");
  }
  void flush_() override {}

  void append(std::string_view text) {
    while (!text.empty()) {
      const std::size_t offset = size_ % window_size;
      if (offset == 0) {
        reserve(file_, size_, window_size);
        window_ = Mapping(file_, size_, window_size);
      }
      const std::size_t count = std::min(text.size(), window_size - offset);
      std::memcpy(window_.bytes().data() + offset, text.data(), count);
      text.remove_prefix(count);
      size_ += count;
    }
  }

  std::filesystem::path file_;
  Mapping window_;
  std::size_t size_ = 0;
};

}  // namespace

EventLog::EventLog(const std::filesystem::path& journal)
    : logger_(std::make_shared<spdlog::logger>(
          "events", std::make_shared<MappedSink>(std::filesystem::path(journal).replace_extension(events_extension)))) {
  logger_->set_error_handler([this](const std::string& /*message*/) { failed_ = true; });
}

bool EventLog::write(const Event& event) {
  if (!failed_) logger_->log(spdlog::level::info, spdlog::string_view_t(encode(event)));
  return !failed_;
}

}  // namespace cuaudit::journal
