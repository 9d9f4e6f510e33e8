// When memory that is never freed is a warning, and who is named when it runs out.
#include <gmock/gmock.h>

#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

class Leaks : public testing::Test, protected Program {
 protected:
  static constexpr SiteId looping{1000};

  // Each round keeps one buffer from the same call.
  std::vector<Endpoint> run_rounds(int count, bool frees_another) {
    std::vector<Endpoint> kept;
    for (int round = 0; round < count; round++) {
      use_site(looping);
      launch(kept.emplace_back(allocate()));
      if (frees_another) free(allocate());
    }
    return kept;
  }

  void fail_to_allocate(Bytes bytes) {
    call(Api::api_cudaMalloc, Allocate{AllocationKind::device, {Address{}, bytes}}, Status::out_of_memory);
  }

  [[nodiscard]] Finding warning() const {
    const auto found = std::ranges::find_if(record().findings, [](const Finding& each) {
      return each.count != 0 && std::holds_alternative<facts::GrowingLeak>(each.facts);
    });
    return found != record().findings.end() ? *found : Finding{};
  }
};

TEST_F(Leaks, BuffersThatPileUpWhileOthersAreFreedAreAWarningWithTheTotal) {
  run_rounds(24, true);
  EXPECT_EQ(alarms(), "warning[leak]");
  EXPECT_EQ(warning().site, looping);
  EXPECT_TRUE(warning().provisional);
  EXPECT_EQ(std::get<facts::GrowingLeak>(warning().facts).holder.bytes, 24 * buffer_size);
}

TEST_F(Leaks, NotIfTheyAreFreedInTheEnd) {
  for (const Endpoint& buffer : run_rounds(24, true)) free(buffer);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Leaks, NorIfTheyAreTablesThatAreUsedLater) {
  for (const Endpoint& table : run_rounds(24, true)) launch(table);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Leaks, NorIfAKernelMayUseThemUnseen) {
  run_rounds(24, true);
  call(Api::api_cudaLaunchKernel, Launch{});
  EXPECT_EQ(alarms(), "");
}

TEST_F(Leaks, NorIfTheyAreTheBlocksThatAPoolHasOutgrown) {
  for (Bytes round = 1; round <= 24; round++) {
    use_site(looping);
    call(Api::api_cudaMalloc, Allocate{AllocationKind::device, {Address{round << 32U}, round * buffer_size}});
    free(allocate());
  }
  EXPECT_EQ(alarms(), "");
}

TEST_F(Leaks, NorIfTheProgramNeverFrees) {
  run_rounds(24, false);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Leaks, AFailedAllocationListsTheHoldersAndFollowsFromTheLargest) {
  allocate();
  run_rounds(24, false);
  fail_to_allocate(3 * buffer_size);
  EXPECT_EQ(alarms(), "warning[leak]");
  EXPECT_TRUE(warning().if_failed && !warning().provisional);
  const Finding failure = finding(Rule::unchecked_error);
  EXPECT_EQ(failure.causes.at(0).finding, warning().id);
  const auto facts = std::get<facts::AllocationFailed>(failure.facts);
  EXPECT_EQ(facts.held, 25 * buffer_size);
  ASSERT_EQ(facts.holders.size(), 2);
  EXPECT_EQ(facts.holders[0].site, looping);
  EXPECT_EQ(facts.holders[0].buffers, 24);
}

TEST_F(Leaks, AProgramThatGetsMemoryAgainHasRecovered) {
  run_rounds(24, false);
  fail_to_allocate(3 * buffer_size);
  allocate();
  EXPECT_EQ(warning().count, 0);
}

TEST_F(Leaks, NothingIsBlamedForARequestThatCouldNeverFit) {
  run_rounds(24, false);
  fail_to_allocate(Bytes{1} << 44U);
  EXPECT_EQ(alarms(), "error[unchecked-error]");
  EXPECT_THAT(std::get<facts::AllocationFailed>(finding(Rule::unchecked_error).facts).holders, testing::IsEmpty());
}

}  // namespace
}  // namespace cuaudit::test
