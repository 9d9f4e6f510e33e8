#include "core/rules/engine/causes.h"

#include <algorithm>

namespace cuaudit::rules {
namespace {

// A program that fails in a loop must not grow these tables for ever. Starting again costs only some folding.
constexpr std::size_t table_limit = 4096;
constexpr std::size_t list_limit = 16;

template <class Map>
Map& with_room(Map& map) {
  if (map.size() >= table_limit) map.clear();
  return map;
}

template <class Map>
typename Map::mapped_type lookup(const Map& map, typename Map::key_type key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

}  // namespace

void Causes::allocation_failed(const Allocate& allocation, SiteId site, FindingId finding) {
  if (failed_allocations_.size() < list_limit) failed_allocations_.push_back({allocation.result, site, finding});
}

// A retry fills the same variable, unless the call is in a helper, whose local variable serves every caller.
void Causes::allocation_succeeded(const Allocate& allocation, SiteId site) {
  std::erase_if(failed_allocations_, [&](const FailedAllocation& failed) {
    return failed.result == allocation.result && failed.site == site;
  });
}

FindingId Causes::failed_allocation() const {
  return failed_allocations_.empty() ? FindingId::none : failed_allocations_.front().finding;
}

void Causes::blame_address(Address address, FindingId finding) { with_room(addresses_).try_emplace(address, finding); }

FindingId Causes::of_address(Address address) const { return lookup(addresses_, address); }

void Causes::blame_buffer(BufferId buffer, FindingId finding, const Findings& findings) {
  if (buffer != BufferId::none && !findings.stands(of_buffer(buffer))) with_room(buffers_)[buffer] = finding;
}

FindingId Causes::of_buffer(BufferId buffer) const { return lookup(buffers_, buffer); }

void Causes::missed_write(const Buffer* buffer, Missed missed) {
  (buffer != nullptr ? with_room(missed_)[buffer->id] : missed_anywhere_) = missed;
}

Causes::Missed Causes::missed(const Buffer& buffer) const {
  for (const Missed& missed : {lookup(missed_, buffer.id), missed_anywhere_}) {
    if (missed.tick > std::max(buffer.last_write, buffer.born)) return missed;
  }
  return {};
}

FindingId Causes::suspicion(SiteId launch) const { return lookup(suspicions_, launch); }

FindingId Causes::first_with(Rule rule, std::uint64_t mistake, FindingId finding, const Findings& findings) {
  FindingId& first = mistakes_[{rule, mistake}];
  if (!findings.stands(first)) first = finding;
  return first;
}

void Causes::set_last_error(std::uint32_t thread, Status status, FindingId finding) {
  auto& failures = with_room(last_errors_)[thread];
  std::erase(failures, std::pair(status, finding));
  if (failures.size() == list_limit) failures.erase(failures.begin());
  failures.emplace_back(status, finding);
}

std::vector<FindingId> Causes::read_last_error(std::uint32_t thread, Status status, bool clears) {
  std::vector<FindingId> read;
  for (const auto& [failed_with, finding] : lookup(last_errors_, thread)) {
    if (failed_with == status) read.push_back(finding);
  }
  if (clears) last_errors_.erase(thread);
  return read;
}

}  // namespace cuaudit::rules
