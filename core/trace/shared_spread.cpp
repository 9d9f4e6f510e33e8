#include "core/trace/shared_spread.h"

#include <bitset>

namespace cuaudit::trace {

void SharedSpread::add_interval(const Order& order, std::span<const Index> interval, std::span<const Index> unwritten) {
  if (may_be_used_ || (words_.empty() && unwritten.empty())) return;
  std::bitset<max_block_size> readers;
  std::bitset<max_block_size> holders;  // the readers that have not stored since
  std::bitset<max_block_size / warp_size> warps;
  for (const Index index : interval) {
    const Record& record = order[index];
    if (!is_access(record)) continue;
    if (!record.shared) {
      may_be_used_ |= record.step != Step::read && warps[record.thread / warp_size];
      continue;
    }
    bool reads_one = std::ranges::binary_search(unwritten, index);
    for (std::uint64_t word = record.address / 4; word * 4 < record.address + record.size; word++) {
      if (!is_store(record)) {
        reads_one |= words_.contains(word);
      } else if (readers[record.thread]) {
        words_.insert(word);
      } else {
        words_.erase(word);
      }
    }
    if (is_store(record)) holders[record.thread] = false;
    if (!reads_one) continue;
    may_be_used_ |= record.step == Step::atomic;
    readers[record.thread] = holders[record.thread] = warps[record.thread / warp_size] = true;
  }
  may_be_used_ |= holders.any();
}

}  // namespace cuaudit::trace
