#include "core/trace/races.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <random>

#include "core/trace/shared_reads.h"
#include "tests/trace/trace_builder.h"

namespace cuaudit::trace {
namespace {

struct Races : testing::Test, TraceBuilder {
  using enum RaceKind;
  using enum RaceDoubt;
  using Found = std::vector<std::pair<RaceKind, RaceDoubt>>;
  FakeCode code;

  Found found() {
    Found all;
    for (const Race& race : find_races(records, code)) all.emplace_back(race.kind, race.doubt);
    return all;
  }
  void increment_between_atomics(Thread by, std::uint64_t value) {
    atomic(by, 1, 64);
    read(by, 2, 0);
    write(by, 3, 0, value);
    atomic(by, 4, 64);
  }
};

TEST_F(Races, LanesThatIncrementLoseAnUpdateThoughTheyStoreOneValue) {
  for (unsigned lane = 0; lane < 32; lane++) read({0, lane}, 1, 0);
  for (unsigned lane = 0; lane < 32; lane++) write({0, lane}, 2, 0).silent = true;
  ASSERT_EQ(found(), (Found{{lost_update, none}}));
  EXPECT_EQ(find_races(records, code)[0].second_read, 1);
}

TEST_F(Races, AUniformUpdateAfterABarrierIsNoRace) {
  for (const unsigned thread : {0U, 1U, 40U}) read({0, thread}, 1, 0);
  barrier(0);
  for (const unsigned thread : {0U, 1U, 40U}) write({0, thread}, 2, 0);
  EXPECT_EQ(found(), Found{});
}

TEST_F(Races, TestAndSetOfOneValueIsANote) {
  code.follows = false;
  shared = true;
  write({0, 0}, 9, 0, 0);
  barrier(0);
  read({0, 0}, 1, 0);
  write({0, 0}, 2, 0);
  read({0, 40}, 1, 0);
  EXPECT_EQ(found(), (Found{{read_write, same_value}}));
  write({0, 40}, 2, 0);
  EXPECT_EQ(found(), (Found{{lost_update, same_value}}));
  records.back().value = 2;
  EXPECT_EQ(found(), (Found{{lost_update, none}}));
}

TEST_F(Races, EqualWritesConflictOnlyWithAReadAndThenAsANote) {
  write({0, 0}, 1, 0);
  write({1, 0}, 1, 0);
  EXPECT_EQ(found(), Found{});
  read({2, 0}, 2, 0);
  EXPECT_EQ(found(), (Found{{read_write, same_value}}));
}

TEST_F(Races, ABarrierOrdersOnlyItsBlock) {
  write({0, 70}, 1, 0);
  barrier(0);
  read({0, 0}, 2, 0);
  EXPECT_EQ(found(), Found{});
  barrier(1);
  read({1, 0}, 2, 0);
  EXPECT_EQ(found(), (Found{{read_write, none}}));
}

TEST_F(Races, AtomicsDoubtAReadButNotAWrite) {
  atomic({0, 0}, 1, 0);
  atomic({1, 0}, 1, 0);
  read({2, 0}, 2, 0);
  write({3, 0}, 3, 0, 0).silent = true;
  EXPECT_EQ(found(), (Found{{write_write, none}, {read_write, beside_atomics}}));
}

TEST_F(Races, OneWarpIsANoteUnlessOneInstructionStoresTwoValues) {
  write({0, 0}, 1, 0);
  read({0, 1}, 2, 0);
  EXPECT_EQ(found(), (Found{{read_write, one_warp}}));
  read({0, 40}, 2, 0);
  ASSERT_EQ(found(), (Found{{read_write, none}}));
  EXPECT_EQ(find_races(records, code)[0].second.thread, 40);
  records.resize(1);
  write({0, 1}, 1, 0, 2);
  EXPECT_EQ(found(), (Found{{write_write, none}}));
}

TEST_F(Races, ALockIsANoteWithoutAFenceAndNothingWithOne) {
  for (unsigned block = 0; block < 40; block++) increment_between_atomics({block, 0}, block);
  code.strong = {2, 3};
  EXPECT_EQ(found(), (Found{{lost_update, unmodelled}}));
  code.fence = true;
  EXPECT_EQ(found(), Found{});
}

TEST_F(Races, CountersAroundARaceAreNoLock) {
  for (unsigned thread = 0; thread < 64; thread++) increment_between_atomics({0, thread}, thread);
  std::ranges::stable_sort(records, {}, [](const Record& at) { return std::pair(at.thread / 32, at.instruction); });
  EXPECT_EQ(found(), (Found{{lost_update, none}}));
  code.strong = {2, 3};
  EXPECT_EQ(found(), (Found{{lost_update, none}}));
  code.fence = true;
  EXPECT_EQ(found(), (Found{{lost_update, unmodelled}}));
}

TEST_F(Races, TheLastBlockMayReadTheOthersAndResetTheCounter) {
  code.fence = true;
  for (unsigned block = 0; block < 3; block++) {
    write({block, 40}, 1, block * 4);
    barrier(block);
    atomic({block, 0}, 2, 64);
    barrier(block);
  }
  for (unsigned thread = 0; thread < 3; thread++) read({2, thread}, 3, thread * 4);
  write({2, 0}, 4, 64, 0);
  EXPECT_EQ(found(), Found{});
}

TEST_F(Races, PollingDoubtsTheKernelUnlessAFenceShowsTheHandOff) {
  for (int spin = 0; spin < 3; spin++) read({1, 0}, 3, 64);
  write({0, 0}, 1, 0);
  write({0, 0}, 2, 64);
  read({1, 0}, 4, 0);
  EXPECT_EQ(found(), (Found{{read_write, unmodelled}, {read_write, unmodelled}}));
  code.fence = true;
  code.strong = {2, 3};
  EXPECT_EQ(found(), Found{});
}

TEST_F(Races, OtherBarriersDoubtWhatTheyCouldOrder) {
  for (const Step step : {Step::block_barrier, Step::async_write, Step::split_barrier, Step::cluster_barrier}) {
    for (const unsigned block : {0U, 1U}) {
      records.clear();
      add(step, {0, 0}, 9, 64, 1);
      write({0, 0}, 1, 0);
      read({block, 40}, 2, 0);
      EXPECT_EQ(found(), (Found{{read_write, block == 0 || step == Step::cluster_barrier ? unmodelled : none}}));
    }
  }
}

TEST_F(Races, ASplitOrClusterBarrierThatBothPassedOrders) {
  write({0, 3}, 1, 0);
  barrier(0, Step::split_barrier, 64);
  read({0, 40}, 2, 0);
  for (const unsigned block : {0U, 1U}) barrier(block, Step::cluster_barrier);
  read({1, 40}, 3, 0);
  EXPECT_EQ(found(), Found{});
}

TEST_F(Races, ReportsEightOfManyScatteredAddresses) {
  std::mt19937_64 random(1);
  for (unsigned i = 0; i < 500; i++) write({0, 0}, i, random() * 4);
  for (unsigned i = 0; i < 500; i++) {
    if (i == 3) {
      EXPECT_EQ(found().size(), 3);
    }
    read({1, 0}, 500, records[i].address);
  }
  EXPECT_EQ(found().size(), 8);
}

TEST_F(Races, SurvivesGarbage) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 20; round++) {
    const auto any = [&] { return random() >> (random() % 4 == 0 ? random() % 64 : 61); };
    records.clear();
    for (int i = 0; i < 2000; i++) {
      records.push_back({any(), any(), static_cast<std::uint32_t>(any()), static_cast<std::uint32_t>(any()),
                         static_cast<std::uint16_t>(any()), static_cast<std::uint16_t>(any()),
                         static_cast<Step>(round % 2 == 0 ? any() : any() % 6), static_cast<std::uint8_t>(any()),
                         any() % 2 == 0, any() % 2 == 0});
    }
    EXPECT_LE(found().size(), 8);
    EXPECT_LE(find_unwritten_shared_reads(records).reads.size(), 8);
  }
}

// Runs random steps, and keeps for each thread the set of all records that happen before its next one.
class RaceOracle : public TraceBuilder {
 public:
  explicit RaceOracle(unsigned seed) : random_(seed) {
    const unsigned blocks = 1 + pick(3), warps = 1 + pick(3), barriers = 1 + pick(8);
    for (unsigned i = 0; i < blocks * warps * 4; i++) threads_.push_back({{i / 4 / warps, i / 4 % warps * 32 + i % 4}});
    for (unsigned steps = 2 + pick(40); steps > 0; steps--) {
      State& thread = threads_[pick(threads_.size())];
      if (thread.exited) continue;
      if (pick(10) < barriers) {
        synchronise(thread.id, pick(4) == 0, pick(6) == 0 ? ~0U : pick(16) | 1U << thread.id.thread % 32);
      } else {
        access(thread);
      }
    }
    if (pick(2) == 0) records.resize(pick(records.size() + 1));
  }

  [[nodiscard]] bool conflict(std::size_t first, std::size_t second, bool equal_values_count) const {
    const Record &a = records[first], &b = records[second];
    if (a.step > Step::atomic || b.step > Step::atomic || before_.at(second)[first]) return false;
    if (a.shared != b.shared || (a.shared && a.block != b.block)) return false;
    if ((std::uint64_t{a.used} << a.address & std::uint64_t{b.used} << b.address) == 0) return false;
    if (a.step == b.step) {
      return a.step == Step::write &&
             (equal_values_count || a.address != b.address || a.size != b.size || a.value != b.value);
    }
    return !(a.step == Step::read && b.silent) && !(b.step == Step::read && a.silent);
  }

 private:
  using Known = std::bitset<512>;
  struct State {
    Thread id;
    Known known{};
    bool exited = false;
  };

  unsigned pick(std::size_t count) { return static_cast<unsigned>(random_() % count); }

  void access(State& thread) {
    before_[records.size()] = thread.known;
    thread.known.set(records.size());
    const unsigned size = 1U << (pick(3) == 0 ? pick(5) : 2), kind = pick(7);
    const Step step = kind < 3 ? Step::read : kind < 6 ? Step::write : Step::atomic;
    Record& record = add(step, thread.id, kind, pick(3) * 8 / size * size);
    record.size = static_cast<std::uint8_t>(size);
    record.used = static_cast<std::uint16_t>(((1U << size) - 1) & (kind == 0 ? pick(1 << 16) : ~0U));
    record.shared = pick(4) == 0;
    record.silent = step == Step::write && pick(4) == 0;
    record.value = pick(2);
    thread.exited = pick(12) == 0;
  }

  void synchronise(Thread with, bool whole_block, std::uint32_t mask) {
    Known known;
    std::vector<State*> waiting;
    for (State& thread : threads_) {
      const bool in_mask = thread.id.thread / 32 == with.thread / 32 && (mask >> thread.id.thread % 32 & 1) != 0;
      if (thread.id.block != with.block || !(whole_block || in_mask)) continue;
      known |= thread.known;
      if (!thread.exited) waiting.push_back(&thread);
    }
    unsigned warp = ~0U;
    for (State* thread : waiting) {
      thread->known = known;
      if (warp != thread->id.thread / 32 || pick(3) == 0) {
        add(whole_block ? Step::block_barrier : Step::warp_barrier, thread->id, 99, whole_block ? 0 : mask);
      }
      warp = thread->id.thread / 32;
      records.back().value |= 1U << thread->id.thread % 32;
    }
  }

  std::mt19937 random_;
  std::vector<State> threads_;
  std::map<std::size_t, Known> before_;
};

TEST_F(Races, AgreesWithABruteForceSearch) {
  constexpr unsigned seeds = 3000;
  const auto same = [](const Record& a, const Record& b) {
    return a.address == b.address && a.instruction == b.instruction && a.block == b.block && a.thread == b.thread &&
           a.value == b.value && a.used == b.used && a.shared == b.shared && a.silent == b.silent;
  };
  code.follows = false;
  unsigned racy = 0;
  for (unsigned seed = 0; seed < seeds; seed++) {
    const RaceOracle oracle(seed);
    std::vector<Race> unexplained = find_races(oracle.records, code);
    const bool reported = !unexplained.empty();
    bool conflict = false;
    for (std::size_t second = 0; second < oracle.records.size(); second++) {
      for (std::size_t first = 0; first < second; first++) {
        if (!oracle.conflict(first, second, true)) continue;
        const bool plain = oracle.conflict(first, second, false);
        conflict |= plain;
        std::erase_if(unexplained, [&](const Race& race) {
          return (plain || race.kind == lost_update) && same(race.first, oracle.records[first]) &&
                 same(race.second, oracle.records[second]);
        });
      }
    }
    ASSERT_TRUE(unexplained.empty()) << "seed " << seed;
    ASSERT_EQ(reported, conflict) << "seed " << seed;
    racy += conflict ? 1 : 0;
  }
  EXPECT_GT(racy, seeds / 5);
  EXPECT_LT(racy, seeds * 4 / 5);
}

}  // namespace
}  // namespace cuaudit::trace
