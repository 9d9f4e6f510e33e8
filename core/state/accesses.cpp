#include "core/state/accesses.h"

#include <algorithm>
#include <utility>

namespace cuaudit::state {

void Accesses::add(const Access& access, const Streams& streams, const Stream& stream) {
  const auto is_own_kernel = [&](const Access& each) {
    return each.by == Accessor::kernel && each.epoch.stream == stream.id;
  };
  // A pool's block is given to one kernel after another, each at its own offset, so there is nothing to prune.
  const bool more_of_the_same = list_.size() == limit && only_kernels_of_ == stream.id && is_own_kernel(access) &&
                                list_[oldest_].epoch.tick > stream.done;
  if (!more_of_the_same) {
    std::rotate(list_.begin(), list_.begin() + std::exchange(oldest_, 0), list_.end());
    std::erase_if(list_, [&](const Access& old) {
      if (old.epoch.stream != stream.id) return streams.is_done(old.epoch);
      return old.epoch.tick <= stream.done ||
             (old.range == access.range && old.by == access.by && old.writes == access.writes);
    });
    const bool only_kernels = is_own_kernel(access) && std::all_of(list_.begin(), list_.end(), is_own_kernel);
    only_kernels_of_ = only_kernels ? stream.id : StreamId::none;
  }
  if (list_.size() < limit) return list_.push_back(access);
  const Access dropped = std::exchange(list_[oldest_], access);
  if (dropped.writes) dropped_write_ = dropped.epoch;
  oldest_ = (oldest_ + 1) % limit;
}

}  // namespace cuaudit::state
