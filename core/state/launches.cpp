#include "core/state/launches.h"

#include <algorithm>

namespace cuaudit::state {

void RecentLaunches::add(const Call& call, Epoch epoch, const Launch* launch) {
  const auto sites = std::span(sites_).first(launches_.size());
  auto index = static_cast<std::size_t>(std::find(sites.begin(), sites.end(), call.site) - sites.begin());
  if (index == limit) index = static_cast<std::size_t>(std::min_element(ticks_.begin(), ticks_.end()) - ticks_.begin());
  if (index == launches_.size()) launches_.emplace_back();
  RecentLaunch& recent = launches_[index];
  recent.site = sites_[index] = call.site;
  recent.epoch = epoch;
  ticks_[index] = epoch.tick;
  recent.context = call.context;
  recent.graph = launch == nullptr;
  if (launch != nullptr) {
    recent.launch = *launch;
  } else {
    recent.launch = {};
  }
}

void RecentLaunches::forget(StreamId stream) {
  std::erase_if(launches_, [&](const RecentLaunch& each) { return each.epoch.stream == stream; });
  for (std::size_t index = 0; index < launches_.size(); index++) {
    sites_[index] = launches_[index].site;
    ticks_[index] = launches_[index].epoch.tick;
  }
}

}  // namespace cuaudit::state
