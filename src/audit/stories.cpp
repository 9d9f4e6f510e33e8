#include "audit/stories.h"

#include <algorithm>

namespace cuaudit::audit {
namespace {

constexpr std::size_t first_kept = BufferStory::step_limit / 2;
constexpr std::size_t last_kept = BufferStory::step_limit - first_kept;
constexpr std::uint64_t busy = 64;
constexpr std::uint64_t longest_lag = 512;

void merge(Step& same, const Step& step) {
  const Bytes end = std::max(plus(same.offset, same.bytes), plus(step.offset, step.bytes));
  same.offset = std::min(same.offset, step.offset);
  same.bytes = end - same.offset;
  same.verdict = step.verdict;
  same.last = step.last;
  same.count++;
}

// Returns how often the step has happened.
std::uint64_t add_step(Story& story, const Step& step) {
  // A pool's block is given to kernels from all over the program, so a search for a repeat would be in vain.
  const bool launch = step.action == Action::given_to_kernel;
  const bool search = !launch || story.new_in_a_row < busy || story.new_in_a_row % busy == 0;
  const auto same =
      std::find_if(search ? story.steps.begin() : story.steps.end(), story.steps.end(), [&](const Step& each) {
        return each.site == step.site && each.action == step.action && each.stream == step.stream;
      });
  if (same != story.steps.end()) {
    story.new_in_a_row = 0;
    merge(*same, step);
    return same->count;
  }
  story.new_in_a_row = launch ? story.new_in_a_row + 1 : 0;
  if (story.steps.size() == BufferStory::step_limit) {
    story.steps[first_kept + story.omitted++ % last_kept] = step;
  } else {
    story.steps.push_back(step);
  }
  return 1;
}

}  // namespace

void Stories::add(Buffer& buffer, const Step& step) {
  if (buffer.story == nullptr)
    buffer.story = &(stories_[buffer.id] = {buffer.range(), buffer.memory(), raw(buffer.id) <= published_from_start});
  Story& story = *buffer.story;
  const std::uint64_t repeats = add_step(story, step);
  // Writing is the dearest part of a launch, so a busy buffer's story lags until its next copy, free or finding.
  const bool lags = step.action == Action::given_to_kernel && std::max(repeats, story.omitted) >= busy;
  if (!lags || ++story.unwritten == longest_lag) write(buffer.id, story);
}

void Stories::settle(BufferId buffer, SiteId site, Verdict verdict) {
  const auto found = stories_.find(buffer);
  if (found == stories_.end()) return;
  for (Step& step : found->second.steps) {
    if (step.site == site && is_copy(step.action)) step.verdict = verdict;
  }
  write(buffer, found->second);
}

void Stories::publish(BufferId buffer) {
  const auto found = stories_.find(buffer);
  if (found == stories_.end() || (!found->second.published && published_ == published_limit)) return;
  if (!found->second.published) published_++;
  found->second.published = true;
  write(buffer, found->second);
}

void Stories::close(BufferId buffer) {
  closed_.push_back(buffer);
  if (closed_.size() <= Buffers::freed_limit) return;
  stories_.erase(closed_.front());
  closed_.pop_front();
}

void Stories::write(BufferId buffer, Story& story) {
  story.unwritten = 0;
  if (!story.published) return;
  BufferStory flat{buffer, story.range, story.memory, static_cast<std::uint32_t>(story.steps.size()), story.omitted};
  std::copy(story.steps.begin(), story.steps.end(), flat.steps.begin());
  std::rotate(&flat.steps[first_kept], &flat.steps[first_kept + story.omitted % last_kept], flat.steps.end());
  sink_.put(flat);
}

}  // namespace cuaudit::audit
