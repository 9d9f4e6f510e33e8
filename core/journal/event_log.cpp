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

// The GPU adds up in no fixed order, so the last bits of a sum differ between readings of the same bytes.
void EventLog::repeat_sums(Summary& summary) {
  std::uint64_t key =
      summary.part_size + summary.statistics.count + std::bit_cast<std::uint64_t>(summary.statistics.maximum);
  for (const std::uint32_t part : summary.parts) key = std::rotl((key ^ part) * 0x9E3779B97F4A7C15U, 29);
  std::optional<Sums>& known = sums_[key];
  if (!known) known = Sums{summary.statistics.mean, summary.norm, summary.projection};
  std::tie(summary.statistics.mean, summary.norm, summary.projection) = *known;
}

bool EventLog::write(Event event) {
  if (auto* results = std::get_if<ScanResults>(&event)) {
    for (ScanResult& each : results->scan_results) {
      if (each.contents && each.contents->statistics.count != 0) repeat_sums(*each.contents);
    }
  }
  return logger_.write(encode(event));
}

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
