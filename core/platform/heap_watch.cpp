#include "core/platform/heap_watch.h"

#include <array>

namespace cuaudit::platform::heap {

constinit std::atomic<bool> any_watched{false};

namespace {

struct Entry {
  std::atomic<Address> block{};
  std::atomic<std::uint64_t> frees{0};
};

// An address keeps its entry for good, so no lock is needed.
constinit std::array<std::array<Entry, 4>, 512> buckets{};

std::array<Entry, 4>& bucket_of(Address block) {
  return buckets[(raw(block) * 0x9E3779B97F4A7C15U >> 32U) % buckets.size()];
}

}  // namespace

void note_free_of_watched(const void* block) {
  for (Entry& entry : bucket_of(address_of(block))) {
    if (block != nullptr && entry.block.load(std::memory_order_relaxed) == address_of(block)) entry.frees++;
  }
}

Watch::Watch(Address block) {
  any_watched = true;
  for (Entry& entry : bucket_of(block)) {
    if (Address owner{}; !entry.block.compare_exchange_strong(owner, block) && owner != block) continue;
    frees_ = &entry.frees;
    frees_before_ = entry.frees;
    return;
  }
}

}  // namespace cuaudit::platform::heap
