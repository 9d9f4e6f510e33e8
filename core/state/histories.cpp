#include "core/state/histories.h"

#include <algorithm>

namespace cuaudit::state {
namespace {

constexpr std::uint32_t longest_lag = 512;

// A repeat that was verified does not hide one that was not.
void add_verdict(Step& step, Verdict verdict) {
  const bool clean = step.verdict == Verdict::unfinished || step.verdict == Verdict::verified;
  if (clean || verdict == Verdict::mismatch) step.verdict = verdict;
}

void merge(Step& same, const Step& step) {
  const Bytes end = std::max(plus(same.offset, same.bytes), plus(step.offset, step.bytes));
  same.offset = std::min(same.offset, step.offset);
  same.bytes = end - same.offset;
  add_verdict(same, step.verdict);
  same.last = step.last;
  same.count++;
}

// Returns how often the step has happened.
std::uint64_t add_step(LiveHistory& history, const Step& step) {
  const auto same = std::ranges::find_if(history.steps, [&](const Step& each) {
    return each.site == step.site && each.action == step.action && each.stream == step.stream &&
           each.kernel == step.kernel;
  });
  if (same != history.steps.end()) {
    history.new_in_a_row = 0;
    merge(*same, step);
    return same->count;
  }
  history.new_in_a_row = step.action == Action::given_to_kernel ? history.new_in_a_row + 1 : 0;
  if (history.steps.size() == BufferHistory::step_limit) {
    history.drop_step() = step;
  } else {
    history.steps.push_back(step);
  }
  return 1;
}

}  // namespace

void Histories::add(Buffer& buffer, const Step& step) {
  if (buffer.history == nullptr)
    buffer.history =
        &(histories_[buffer.id] = {buffer.range(), buffer.memory(), raw(buffer.id) <= published_from_start});
  LiveHistory& history = *buffer.history;
  const std::uint64_t repeats = add_step(history, step);
  // Writing is the costliest part of recording a launch, so a busy buffer's history is not written until its next copy,
  // free or finding.
  const bool lags = step.action == Action::given_to_kernel && std::max(repeats, history.omitted) >= LiveHistory::busy;
  if (!lags || ++history.unwritten >= longest_lag) write(buffer.id, history);
}

void Histories::add_whole(Buffer& buffer, Step step) {
  step.bytes = buffer.range().size;
  add(buffer, step);
}

void Histories::set_verdict(BufferId buffer, SiteId site, StreamId stream, Verdict verdict) {
  const auto found = histories_.find(buffer);
  if (found == histories_.end()) return;
  for (Step& step : found->second.steps) {
    if (step.site == site && step.stream == raw(stream) && is_copy(step.action)) add_verdict(step, verdict);
  }
  write(buffer, found->second);
}

void Histories::publish(BufferId buffer) {
  const auto found = histories_.find(buffer);
  if (found == histories_.end() || (!found->second.published && published_ == published_limit)) return;
  if (!found->second.published) published_++;
  found->second.published = true;
  write(buffer, found->second);
}

void Histories::rename(const Buffer& buffer) {
  if (buffer.history == nullptr) return;
  buffer.history->range = buffer.range();
  Step& allocation = buffer.history->steps.front();
  if (allocation.action == Action::allocated) {
    allocation.site = buffer.site;
    allocation.bytes = buffer.range().size;
  }
  write(buffer.id, *buffer.history);
}

void Histories::close(BufferId buffer) {
  closed_.push_back(buffer);
  if (closed_.size() <= Buffers::freed_limit) return;
  histories_.erase(closed_.front());
  closed_.pop_front();
}

void Histories::write(BufferId buffer, LiveHistory& history) {
  history.unwritten = 0;
  if (!history.published) return;
  BufferHistory flat{buffer, history.range, history.memory, static_cast<std::uint32_t>(history.steps.size()),
                     history.omitted};
  std::copy(history.steps.begin(), history.steps.end(), flat.steps.begin());
  Step* ring = &flat.steps[LiveHistory::first_kept];
  std::rotate(ring, ring + history.omitted % LiveHistory::last_kept, flat.steps.end());
  sink_.put(flat);
}

}  // namespace cuaudit::state
