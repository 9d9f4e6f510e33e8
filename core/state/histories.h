// The history of each buffer, as findings and the timeline show it.
#pragma once

#include <deque>
#include <unordered_map>

#include "core/model/process_record.h"
#include "core/state/buffers.h"

namespace cuaudit::state {

struct LiveHistory {
  static constexpr std::size_t first_kept = BufferHistory::step_limit / 2;
  static constexpr std::size_t last_kept = BufferHistory::step_limit - first_kept;
  static constexpr std::uint32_t busy = 64;

  Range range;
  Memory memory{};
  bool published = false;
  std::vector<Step> steps;  // once it is full, its second half is a ring
  std::uint64_t omitted = 0;
  std::uint32_t new_in_a_row = 0;  // launches that were no repeat of a kept step
  std::uint32_t unwritten = 0;     // launches since the journal last got it

  // The place of the step that is dropped for a new one.
  Step& drop_step() { return steps[first_kept + omitted++ % last_kept]; }
};

// A history is kept for every live or lately freed buffer, and published for the first few and for those that are
// named.
class Histories {
 public:
  static constexpr std::uint64_t published_from_start = 128;
  static constexpr std::size_t published_limit = 2048;

  explicit Histories(RecordSink& sink) : sink_(sink) {}

  void add(Buffer& buffer, const Step& step);
  // The step is taken to span the buffer. A pool's block, or a field that every lambda captures, is given to kernels
  // from all over the program. A search of its steps for a repeat would find none, so it is made only now and then.
  void add_launch(Buffer& buffer, const Step& step) {
    LiveHistory* history = buffer.history;
    if (history == nullptr || step.action != Action::given_to_kernel || history->new_in_a_row < LiveHistory::busy ||
        history->new_in_a_row % LiveHistory::busy == 0)
      return add_whole(buffer, step);
    history->new_in_a_row++;
    history->unwritten++;
    (history->drop_step() = step).bytes = buffer.range().size;
  }
  void set_verdict(BufferId buffer, SiteId site, StreamId stream, Verdict verdict);
  void publish(BufferId buffer);
  // Takes its site and its range anew.
  void rename(const Buffer& buffer);
  void close(BufferId buffer);

 private:
  void add_whole(Buffer& buffer, Step step);
  void write(BufferId buffer, LiveHistory& history);

  RecordSink& sink_;
  std::unordered_map<BufferId, LiveHistory> histories_;
  std::deque<BufferId> closed_;
  std::size_t published_ = 0;
};

}  // namespace cuaudit::state
