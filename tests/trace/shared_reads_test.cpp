#include "core/trace/shared_reads.h"

#include <gmock/gmock.h>

#include "tests/trace/trace_builder.h"

namespace cuaudit::trace {
namespace {

struct SharedReads : testing::Test, TraceBuilder {
  using Instructions = std::vector<std::uint32_t>;
  SharedReads() { shared = true; }
  Instructions found() {
    Instructions instructions;
    for (const Record& read : find_unwritten_shared_reads(records).reads) instructions.push_back(read.instruction);
    return instructions;
  }
};

TEST_F(SharedReads, EachBlockNeedsItsOwnWrite) {
  write({0, 0}, 1, 0);
  for (const unsigned block : {0U, 2U, 1U}) {
    barrier(block);
    read({block, 5}, 2, 0);
  }
  ASSERT_EQ(found(), Instructions{2});
  EXPECT_EQ(find_unwritten_shared_reads(records).reads[0].block, 2);
}

TEST_F(SharedReads, AValueThatIsStoredBackIsUsedOnceItIsReadAndKept) {
  read({0, 3}, 1, 12);
  write({0, 3}, 2, 16);
  barrier(0);
  write({0, 0}, 3, 64).shared = false;
  EXPECT_EQ(found(), Instructions{1});
  EXPECT_FALSE(find_unwritten_shared_reads(records).may_be_used);
  read({0, 40}, 4, 16);
  EXPECT_TRUE(find_unwritten_shared_reads(records).may_be_used);
}

TEST_F(SharedReads, AValueMayLeaveThroughAnotherLane) {
  read({0, 3}, 1, 12);
  write({0, 3}, 2, 16);
  write({0, 0}, 3, 64).shared = false;
  EXPECT_TRUE(find_unwritten_shared_reads(records).may_be_used);
}

TEST_F(SharedReads, AtomicsCountAndGlobalReadsDoNot) {
  atomic({0, 0}, 1, 0);
  read({0, 0}, 2, 4).shared = false;
  add(Step::async_write, {0, 0}, 3, 8);
  read({0, 0}, 4, 8);
  EXPECT_EQ(found(), Instructions{1});
}

TEST_F(SharedReads, ALaterWriteExcusesOnlyIfItRaces) {
  for (const unsigned instruction : {1U, 2U, 3U}) read({0, 0}, instruction, instruction * 4);
  write({0, 40}, 4, 4);
  write({0, 0}, 5, 8);
  barrier(0);
  write({0, 40}, 6, 12);
  EXPECT_EQ(found(), (Instructions{2, 3}));
}

TEST_F(SharedReads, ACutIntervalIsJudgedByOtherBlocks) {
  write({0, 40}, 1, 0);
  read({0, 0}, 2, 0);
  read({1, 0}, 2, 0);
  EXPECT_EQ(found(), Instructions{});
  barrier(1);
  write({1, 0}, 3, 64);
  EXPECT_EQ(found(), Instructions{2});
}

TEST_F(SharedReads, AWideReadNeedsAllItsUsedBytesUnwritten) {
  write({0, 0}, 1, 0);
  read({0, 0}, 2, 0).size = 8;
  records.back().used = 0xff;
  read({0, 0}, 3, 0).size = 8;
  records.back().used = 0xf0;
  read({0, 0}, 4, 16).used = 0;
  EXPECT_EQ(found(), Instructions{3});
}

TEST_F(SharedReads, AtMostEightAndNoneBesideUnrecordedStores) {
  for (unsigned instruction = 0; instruction < 20; instruction++) read({0, 0}, instruction, 0);
  EXPECT_EQ(found().size(), 8);
  for (const Step step : {Step::split_barrier, Step::cluster_barrier}) {
    add(step, {1, 0}, 30, 8, 1);
    EXPECT_EQ(found(), Instructions{});
    records.pop_back();
  }
}

}  // namespace
}  // namespace cuaudit::trace
