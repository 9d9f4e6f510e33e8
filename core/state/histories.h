// The history of each buffer, as findings and the timeline show it.
#pragma once

#include <deque>
#include <unordered_map>

#include "core/model/process_record.h"
#include "core/state/buffers.h"

namespace cuaudit::state {

struct LiveHistory {
  Range range;
  Memory memory{};
  bool published = false;
  std::vector<Step> steps;  // once it is full, its second half is a ring
  std::uint64_t omitted = 0;
  std::uint64_t new_in_a_row = 0;  // launches that were no repeat of a kept step
  std::uint64_t unwritten = 0;     // launches since the journal last got it
};

// A history is kept for every live or lately freed buffer, and published for the first few and for those that are
// named.
class Histories {
 public:
  static constexpr std::uint64_t published_from_start = 128;
  static constexpr std::size_t published_limit = 2048;

  explicit Histories(RecordSink& sink) : sink_(sink) {}

  void add(Buffer& buffer, const Step& step);
  void set_verdict(BufferId buffer, SiteId site, StreamId stream, Verdict verdict);
  void publish(BufferId buffer);
  // Takes its site and its range anew.
  void rename(const Buffer& buffer);
  void close(BufferId buffer);

 private:
  void write(BufferId buffer, LiveHistory& history);

  RecordSink& sink_;
  std::unordered_map<BufferId, LiveHistory> histories_;
  std::deque<BufferId> closed_;
  std::size_t published_ = 0;
};

}  // namespace cuaudit::state
