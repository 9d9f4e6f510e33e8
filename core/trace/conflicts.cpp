#include "core/trace/conflicts.h"

#include <unordered_map>

#include "core/trace/rivals.h"

namespace cuaudit::trace {
namespace {

// The 4-byte words that are written and that several threads touch. It drops most of a correct kernel's accesses before
// they are sorted. Words that share a slot only make it drop fewer.
class ContestedWords {
 public:
  explicit ContestedWords(std::span<const Record> records) : slots_(std::bit_ceil(records.size() + 1) * 2) {
    for (const Record& record : records) {
      if (!is_access(record) || !is_well_formed(record)) continue;
      const std::uint32_t thread = ((record.shared ? 0 : record.block) * max_block_size + record.thread + 1) << 2;
      for (unsigned offset = 0; offset < record.size; offset += 4) {
        std::uint32_t& slot = slots_[slot_of(record.address + offset)];
        if (slot == 0) slot = thread;
        slot |= ((slot & ~both) != thread ? several : 0) | (record.step != Step::read ? written : 0);
      }
    }
  }

  [[nodiscard]] bool has_part_of(const Record& record) const {
    for (unsigned offset = 0; offset < record.size; offset += 4) {
      if ((slots_[slot_of(record.address + offset)] & both) == both) return true;
    }
    return false;
  }

 private:
  static constexpr std::uint32_t several = 1, written = 2, both = 3;

  // Neighbouring words get neighbouring slots, for the cache's sake.
  [[nodiscard]] std::size_t slot_of(std::uint64_t address) const {
    return (address / 4 + ((address >> 18) * 0x9e3779b97f4a7c15 >> 40)) & (slots_.size() - 1);
  }

  std::vector<std::uint32_t> slots_;  // the first thread, above those two bits
};

class ConflictSearch {
 public:
  ConflictSearch(const Order& order, const Code& code, const std::function<void(const Conflict&)>& visit)
      : order_(order), code_(code), rivals_(order, visit) {}

  void run() {
    const ContestedWords contested(order_.records());
    polls_.resize(order_.records().size());
    std::vector<Index> global, shared;
    for (const std::span<const Index> block : order_.blocks()) {
      for (const Index index : block) {
        const Record& record = order_[index];
        if (!is_access(record)) continue;
        note_repeats(index);
        if (contested.has_part_of(record)) (record.shared ? shared : global).push_back(index);
      }
      search_cells(shared);
      shared.clear();
    }
    search_cells(global);
  }

 private:
  struct Thread {
    Index last = no_record;
    unsigned repeats = 0;
    std::uint64_t visit = 0;  // to a cell by a block, which `reads` belongs to
    std::array<Index, cell_size> reads{};
  };

  void note_repeats(Index index) {
    const Record& record = order_[index];
    Thread& thread = threads_[record.thread];
    const Index last = std::exchange(thread.last, record.step == Step::read ? index : no_record);
    const bool repeats = last != no_record && order_[last].address == record.address &&
                         order_[last].instruction == record.instruction && order_[last].block == record.block &&
                         order_.interval(last) == order_.interval(index);
    thread.repeats = repeats ? thread.repeats + 1 : 0;
    // A clamped index reads an element twice too. A flag is volatile, but the code shows that only for global memory.
    if (repeats && (thread.repeats > 1 || record.shared || code_.is_strong(record.instruction))) polls_[index] = true;
  }

  void search_cells(std::span<Index> indices) {
    const auto cell = [&](Index index) { return cell_of(order_[index]); };
    sort_by(indices, cell);
    for_each_run(indices, cell, [&](std::span<Index> run) {
      const auto thread = [](const Record& record) { return std::uint64_t{record.block} << 16 | record.thread; };
      if (run.size() > 1 && is_contested(
                                run, [](Index index) { return index; }, thread))
        search_cell(run);
    });
  }

  void search_cell(std::span<Index> cell) {
    const auto interval = [&](Index index) { return std::pair(order_[index].block, order_.interval(index)); };
    for_each_run(cell, interval, [&](std::span<Index> run) {
      if (run.size() > 1) sort_by(run, [&](Index index) { return warp_of(order_[index]); });
    });
    pair_reads_with_writes(cell);
    compare(accesses_, Distance::blocks);
    const auto warp = [&](const Access& at) {
      return std::pair(warp_of(order_[at.index]), order_.warp_interval(at.index));
    };
    for_each_run(
        std::span(accesses_), [&](const Access& at) { return interval(at.index); },
        [&](std::span<Access> run) {
          compare(run, Distance::warps);
          for_each_run(run, warp, [&](std::span<Access> lanes) { compare(lanes, Distance::lanes); });
        });
  }

  void pair_reads_with_writes(std::span<Index> cell) {
    accesses_.clear();
    accesses_.reserve(cell.size());
    for_each_run(
        cell, [&](Index index) { return order_[index].block; },
        [&](std::span<Index> block) {
          visit_++;
          for (const Index index : block) {
            const Record& record = order_[index];
            Thread& thread = threads_[record.thread];
            if (std::exchange(thread.visit, visit_) != visit_) thread.reads.fill(no_record);
            Access access{.index = index, .polls = polls_[index]};
            for_each_bit(bytes_of(record), [&](unsigned byte) {
              const Index read = std::exchange(thread.reads[byte], record.step == Step::read ? index : no_record);
              if (record.step == Step::write && read != no_record) access.read = read;
            });
            if (access.read != no_record) access.unconditional = always_follows(order_[access.read], record);
            accesses_.push_back(access);
          }
        });
  }

  bool always_follows(const Record& read, const Record& write) {
    const auto [known, added] = follows_.try_emplace(std::uint64_t{read.instruction} << 32 | write.instruction);
    if (added) known->second = code_.always_follows(read.instruction, write.instruction);
    return known->second;
  }

  void compare(std::span<const Access> accesses, Distance distance) {
    const auto owner = [&](const Record& record) { return owner_of(record, distance); };
    if (accesses.size() > 1 && is_contested(
                                   accesses, [](const Access& access) { return access.index; }, owner)) {
      rivals_.compare(accesses, distance);
    }
  }

  // A quick test that nearly every cell of a correct kernel fails. It may take one owner for two, but never the
  // reverse.
  template <typename Item, typename IndexOf, typename Owner>
  [[nodiscard]] bool is_contested(std::span<Item> items, IndexOf index_of, Owner owner) const {
    struct Bytes {
      unsigned read = 0, stored = 0, atomic = 0;
    } all, others;
    auto last = owner(order_[index_of(items[0])]);
    for (const Item& item : items) {
      const Record& record = order_[index_of(item)];
      if (std::exchange(last, owner(record)) != owner(record)) others = all;
      const unsigned against = others.stored | (record.step == Step::read ? 0 : others.read) |
                               (record.step == Step::atomic ? 0 : others.atomic);
      if ((bytes_of(record) & against) != 0) return true;
      (record.step == Step::read ? all.read : is_store(record) ? all.stored : all.atomic) |= bytes_of(record);
    }
    return false;
  }

  const Order& order_;
  const Code& code_;
  Rivals rivals_;
  std::vector<Thread> threads_{max_block_size};
  std::vector<bool> polls_;
  std::vector<Access> accesses_;
  std::unordered_map<std::uint64_t, bool> follows_;
  std::uint64_t visit_ = 0;
};

}  // namespace

void for_each_conflict(const Order& order, const Code& code, const std::function<void(const Conflict&)>& visit) {
  ConflictSearch(order, code, visit).run();
}

}  // namespace cuaudit::trace
