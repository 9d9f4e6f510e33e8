#include "core/journal/event_log.h"

#include <algorithm>
#include <cstring>

#include "core/journal/codec.h"
#include "core/journal/format.h"

namespace cuaudit::journal {

EventLog::EventLog(const std::filesystem::path& journal)
    : file_(std::filesystem::path(journal).replace_extension(events_extension)) {
  create_private(file_);
}

bool EventLog::write(const Event& event) { return logger_.write(encode(event)); }

void EventLog::append(std::string_view text) {
  constexpr std::size_t window_size = 262144;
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

}  // namespace cuaudit::journal
