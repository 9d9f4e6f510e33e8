#include "core/state/clock.h"

#include <algorithm>
#include <bit>

namespace cuaudit::state {
namespace {

constexpr std::size_t largest_unshared = 8;

// The first that is not of an earlier stream. Streams that are used together mostly have consecutive ids.
template <class Epochs>
auto place_of(Epochs& epochs, StreamId stream) {
  if (epochs.empty() || stream > epochs.back().stream) return epochs.end();
  if (stream <= epochs.front().stream) return epochs.begin();
  const auto guess =
      epochs.end() - std::min<std::ptrdiff_t>(std::ssize(epochs), raw(epochs.back().stream) - raw(stream) + 1);
  return guess->stream == stream ? guess : std::ranges::lower_bound(epochs, stream, {}, &Epoch::stream);
}

bool holds(std::span<const Epoch> epochs, Epoch epoch) {
  const auto found = place_of(epochs, epoch.stream);
  return found != epochs.end() && found->stream == epoch.stream && found->tick >= epoch.tick;
}

}  // namespace

std::span<const Epoch> Clock::shared_part() const {
  return shared_ != nullptr ? shared_->epochs : std::span<const Epoch>();
}

bool Clock::knows(Epoch epoch) const { return holds(own_, epoch) || holds(shared_part(), epoch); }

void Clock::add(StreamId self, Epoch epoch, IsDone is_done) {
  if (epoch.stream == self) return;
  const auto at = place_of(own_, epoch.stream);
  if (at != own_.end() && at->stream == epoch.stream) {
    at->tick = std::max(at->tick, epoch.tick);
    return;
  }
  own_.insert(at, epoch);
  if (own_.size() >= largest_unshared && std::has_single_bit(own_.size())) std::erase_if(own_, is_done);
}

void Clock::join(StreamId self, Epoch position, const Clock& theirs, IsDone is_done) {
  const auto known_here = [&](Epoch epoch) { return epoch.stream == self || knows(epoch) || is_done(epoch); };
  const auto known_there = [&](Epoch epoch) {
    return (epoch.stream == position.stream && epoch.tick <= position.tick) || theirs.knows(epoch) || is_done(epoch);
  };
  may_follow_all = std::max(may_follow_all, theirs.may_follow_all);
  if (known_here(position)) return;

  if (theirs.shared_ != nullptr && theirs.shared_ != shared_ && !known_here(theirs.shared_->origin)) {
    if (shared_ == nullptr || known_there(shared_->origin)) {
      shared_ = theirs.shared_;
    } else {
      for (const Epoch epoch : theirs.shared_->epochs) add(self, epoch, is_done);
    }
  }
  for (const Epoch epoch : theirs.own_) add(self, epoch, is_done);
  add(self, position, is_done);
  if (position.tick > latest.tick) latest = position;
}

void Clock::share(Epoch position, IsDone is_done) {
  if (own_.size() <= largest_unshared) return;
  Shared all{position};
  const auto latest_first = [](Epoch a, Epoch b) {
    return a.stream != b.stream ? a.stream < b.stream : a.tick > b.tick;
  };
  std::ranges::merge(own_, shared_part(), std::back_inserter(all.epochs), latest_first);
  const auto same_stream = [](Epoch a, Epoch b) { return a.stream == b.stream; };
  all.epochs.erase(std::unique(all.epochs.begin(), all.epochs.end(), same_stream), all.epochs.end());
  std::erase_if(all.epochs, is_done);
  shared_ = std::make_shared<const Shared>(std::move(all));
  own_.clear();
}

}  // namespace cuaudit::state
