#include "audit/stories.h"

#include <algorithm>

namespace cuaudit::audit {

void Stories::add(const Buffer& buffer, const Step& step) {
  auto [entry, fresh] = stories_.try_emplace(buffer.id);
  Story& story = entry->second;
  if (fresh) story = {buffer.range(), buffer.memory(), {}, 0, raw(buffer.id) <= published_from_start};

  const auto same = std::find_if(story.steps.begin(), story.steps.end(), [&](const Step& each) {
    return each.site == step.site && each.action == step.action && each.stream == step.stream;
  });
  std::uint64_t repeats = story.omitted;
  if (same != story.steps.end()) {
    const Bytes end = std::max(plus(same->offset, same->bytes), plus(step.offset, step.bytes));
    same->offset = std::min(same->offset, step.offset);
    same->bytes = end - same->offset;
    same->verdict = step.verdict;
    same->last = step.last;
    same->count++;
    repeats = same->count;
  } else {
    if (story.steps.size() == BufferStory::step_limit) {
      story.steps.erase(story.steps.begin() + BufferStory::step_limit / 2);
      story.omitted++;
    }
    story.steps.push_back(step);
  }
  // Writing is the dearest part of a launch, so a busy buffer's story lags until its next copy, free or finding.
  constexpr std::uint64_t busy = 64;
  if (step.action != Action::given_to_kernel || repeats < busy || repeats % busy == 0) write(buffer.id, story);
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

void Stories::write(BufferId buffer, const Story& story) {
  if (!story.published) return;
  BufferStory flat{buffer, story.range, story.memory, static_cast<std::uint32_t>(story.steps.size()), story.omitted};
  std::copy(story.steps.begin(), story.steps.end(), flat.steps.begin());
  sink_.put(flat);
}

}  // namespace cuaudit::audit
