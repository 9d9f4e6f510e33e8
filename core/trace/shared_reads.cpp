#include "core/trace/shared_reads.h"

#include <unordered_map>

#include "core/trace/order.h"
#include "core/trace/shared_spread.h"

namespace cuaudit::trace {
namespace {

class SharedReadSearch {
 public:
  explicit SharedReadSearch(const Order& order) : order_(order) {}

  void add_block(std::span<const Index> block) {
    block_start_ = interval_ + 1;
    SharedSpread spread;
    for_each_run(
        block, [&](Index index) { return order_.interval(index); },
        [&](std::span<const Index> run) {
          interval_++;
          for (const Index index : run) {
            if (is_shared(order_[index]) && is_store(order_[index])) add_write(index);
          }
          for (const Index index : run) {
            if (is_shared(order_[index]) && !is_store(order_[index])) add_read(index, run.back() == block.back());
          }
          spread.add_interval(order_, run, unwritten_);
          unwritten_.clear();
        });
    may_be_used_ |= spread.may_be_used();
  }

  [[nodiscard]] UnwrittenSharedReads reads() const {
    std::vector<Index> found;
    for (const auto& [instruction, seen] : instructions_) {
      const Index first = seen.races ? seen.certain : std::min(seen.certain, seen.in_last_interval);
      if (first != no_record) found.push_back(first);
    }
    std::ranges::sort(found);
    found.resize(std::min(found.size(), max_reports));
    std::vector<Record> reads;
    reads.reserve(found.size());
    for (const Index index : found) reads.push_back(order_[index]);
    return {std::move(reads), may_be_used_};
  }

 private:
  // More than any GPU gives a block.
  static constexpr std::uint64_t max_shared_size = 1 << 20;

  struct Byte {
    std::uint32_t interval = 0;  // of the last write, counted over all blocks so that nothing needs clearing
    Index first_in_block = 0, first_in_interval = 0;
    bool several_writers = false;
  };
  struct Instruction {
    // A block's last barrier interval may have been cut before the write that races with a read.
    Index certain = no_record, in_last_interval = no_record;
    bool races = false;
  };

  static bool is_shared(const Record& record) {
    return is_access(record) && record.shared && record.address < max_shared_size;
  }

  Byte* cell(const Record& record) {
    const std::size_t start = cell_of(record) * cell_size;
    if (bytes_.size() <= start) bytes_.resize(start + cell_size);
    return &bytes_[start];
  }

  void add_write(Index index) {
    Byte* bytes = cell(order_[index]);
    for_each_bit(bytes_of(order_[index]), [&](unsigned offset) {
      Byte& byte = bytes[offset];
      if (byte.interval != interval_)
        byte = {interval_, byte.interval < block_start_ ? index : byte.first_in_block, index};
      byte.several_writers |= order_[byte.first_in_interval].thread != order_[index].thread;
    });
  }

  void add_read(Index index, bool in_last_interval) {
    const Record& record = order_[index];
    const Byte* bytes = cell(record);
    unsigned unwritten = 0;
    bool races = false;
    for_each_bit(bytes_of(record), [&](unsigned offset) {
      const Byte& byte = bytes[offset];
      const bool by_another = byte.interval == interval_ && !order_.precedes(byte.first_in_interval, index) &&
                              (byte.several_writers || order_[byte.first_in_interval].thread != record.thread);
      races |= by_another;
      if (!by_another && (byte.interval < block_start_ || byte.first_in_block > index)) unwritten |= 1U << offset;
    });
    if (races) instructions_[record.instruction].races = true;
    // A wide read may be the copy of a struct with padding.
    if (unwritten == 0 || (record.size >= 8 && unwritten != bytes_of(record))) return;
    unwritten_.push_back(index);
    Instruction& seen = instructions_[record.instruction];
    Index& first = in_last_interval ? seen.in_last_interval : seen.certain;
    first = std::min(first, index);
  }

  const Order& order_;
  std::vector<Byte> bytes_;
  std::unordered_map<std::uint32_t, Instruction> instructions_;
  std::uint32_t interval_ = 0, block_start_ = 0;
  std::vector<Index> unwritten_;  // the reads of this interval
  bool may_be_used_ = false;
};

}  // namespace

UnwrittenSharedReads find_unwritten_shared_reads(std::span<const Record> records) {
  if (std::ranges::none_of(records, &Record::shared)) return {};
  const Order order(records);
  // Bulk copies and stores from other blocks come with these barriers, and have no records.
  if (order.has(Step::split_barrier) || order.has(Step::cluster_barrier)) return {};
  SharedReadSearch search(order);
  for (const std::span<const Index> block : order.blocks()) search.add_block(block);
  return search.reads();
}

}  // namespace cuaudit::trace
