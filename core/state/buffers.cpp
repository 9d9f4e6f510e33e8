#include "core/state/buffers.h"

#include <utility>

namespace cuaudit::state {
namespace {

// The first entry that contains `address` or lies above it.
template <class Map>
auto first_from(Map& map, Address address) {
  auto found = map.upper_bound(address);
  if (found != map.begin() && std::prev(found)->second.with_header().contains(address)) --found;
  return found;
}

template <class Map>
auto* containing(Map& map, Address address) {
  const auto found = first_from(map, address);
  return found != map.end() && found->first <= address ? &found->second : nullptr;
}

}  // namespace

Region Buffer::part_at(Address address) const {
  const Region* region = regions.at(address);
  return region != nullptr && region->is_live() ? *region : Region{range(), site};
}

Buffer& Buffers::add(const Allocate& allocation, const Call& call, Tick now) {
  const Range range = allocation.range;
  freed_.erase(first_from(freed_, range.begin), freed_.lower_bound(range.end()));
  Buffer& buffer = live_[range.begin] = Buffer{.id = BufferId{++count_},
                                               .allocation = allocation,
                                               .context = call.context,
                                               .device = allocation.device >= 0 ? allocation.device : call.device,
                                               .site = call.site,
                                               .call_path = call.site,
                                               .born = now};
  by_start_[range.begin] = &buffer;
  return buffer;
}

void Buffers::retire(Buffer& buffer, const Call& call, Tick now) {
  const std::size_t first = page_slot(buffer.with_header().begin);
  const std::size_t pages = std::min((buffer.with_header().size >> page_bits) + 2, page_slots);
  for (std::size_t page = first; page < first + pages; page++) lately_found_[page % page_slots] = nullptr;
  by_start_.erase(buffer.with_header().begin);
  auto node = live_.extract(buffer.with_header().begin);
  if (buffer.kind() == AllocationKind::symbol || buffer.kind() == AllocationKind::imported ||
      buffer.kind() == AllocationKind::registered) {
    return;
  }
  buffer.freed_at = call.site;
  buffer.freed = now;
  buffer.freed_by_reset = std::holds_alternative<Reset>(call.operation);
  freed_order_.emplace_back(node.key(), buffer.id);
  freed_.insert(std::move(node));
  if (freed_order_.size() <= freed_limit) return;
  const auto oldest = freed_.find(freed_order_.front().first);
  if (oldest != freed_.end() && oldest->second.id == freed_order_.front().second) freed_.erase(oldest);
  freed_order_.pop_front();
}

Buffer* Buffers::live_at(Address address) { return const_cast<Buffer*>(std::as_const(*this).live_at(address)); }

const Buffer* Buffers::search(Address address) const {
  const auto start = by_start_.find(address);
  const Buffer* found = start != by_start_.end() ? start->second : containing(live_, address);
  if (found != nullptr) lately_found_[page_slot(address)] = found;
  return found;
}

const Buffer* Buffers::last_before(Address address) const {
  const auto next = live_.lower_bound(address);
  return next != live_.begin() ? &std::prev(next)->second : nullptr;
}

const Buffer* Buffers::freed_at(Address address) const { return containing(freed_, address); }

const Buffer* Buffers::live(const Endpoint& end) const {
  const Buffer* buffer = live_at(end.address);
  if (buffer == nullptr || end.address < buffer->range().begin ||
      (buffer->kind() == AllocationKind::array) != (end.declared == DeclaredKind::array))
    return nullptr;
  // Without the driver's word, registered memory looks like the heap that it lies in.
  return is_pageable(end.pointer.memory) && buffer->kind() != AllocationKind::registered ? nullptr : buffer;
}

std::vector<Buffer*> Buffers::overlapping(Range range) {
  std::vector<Buffer*> found;
  for (auto at = first_from(live_, range.begin); at != live_.end() && at->first < range.end(); ++at) {
    found.push_back(&at->second);
  }
  return found;
}

}  // namespace cuaudit::state
