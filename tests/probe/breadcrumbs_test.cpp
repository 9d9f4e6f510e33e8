// What breadcrumbs show, and how many are queued.
#include "core/probe/launch/breadcrumbs.h"

#include <gmock/gmock.h>

#include "tests/support/fake_driver.h"

namespace cuaudit::probe {
namespace {

using test::FakeDriver;
using testing::ElementsAre;

class Trail : public testing::Test {
 protected:
  Trail() { driver_.paused = true; }

  void launch(std::size_t count, Breadcrumbs::Launch where = {}) {
    for (std::size_t i = 0; i < count; i++) {
      where.tick = ++tick_;
      breadcrumbs_.queue_behind(where);
    }
  }

  FakeDriver driver_;
  Breadcrumbs breadcrumbs_;
  Tick tick_ = 0;
};

TEST_F(Trail, ShowsTheLastLaunchThatEndedAndTheNext) {
  launch(5);
  EXPECT_THAT(breadcrumbs_.read(), ElementsAre(Breadcrumb{0, 1}));
  driver_.run(3);
  EXPECT_THAT(breadcrumbs_.read(), ElementsAre(Breadcrumb{3, 4}));
  driver_.run(2);
  EXPECT_THAT(breadcrumbs_.read(), ElementsAre(Breadcrumb{5, 0}));
}

TEST_F(Trail, TakesABoundedPartOfAStreamsQueueWhateverTheThreads) {
  launch(1000);
  launch(1000, {.thread = 1});
  EXPECT_EQ(driver_.queued.size(), Breadcrumbs::outstanding_limit);
}

TEST_F(Trail, TakesAlmostNoneOfAStreamThatMayWaitForTheHost) {
  launch(1000, {.may_wait_for_host = true});
  EXPECT_EQ(driver_.queued.size(), Breadcrumbs::outstanding_limit_behind_host);
}

TEST_F(Trail, OfAnIdleStreamMakesRoomForANewOne) {
  driver_.paused = false;
  for (std::uint32_t stream = 1; stream <= 500; stream++) launch(1, {.stream = state::StreamId{stream}});
  EXPECT_LT(breadcrumbs_.read().size(), 100U);
  EXPECT_EQ(breadcrumbs_.read().back(), (Breadcrumb{500, 0}));
}

TEST(BreadcrumbBudget, AllowsTheFirstOnesAndThenOnePercentOfTheTime) {
  using namespace std::chrono_literals;
  BreadcrumbBudget budget;
  const auto spend_all = [&](BreadcrumbBudget::Clock::duration since_boot) {
    const BreadcrumbBudget::Clock::time_point now(since_boot);
    int count = 0;
    for (; budget.allows(now); count++) budget.spend(now, 2us);
    return count;
  };
  EXPECT_EQ(spend_all(1h), 2151);
  EXPECT_TRUE(budget.allows(BreadcrumbBudget::Clock::time_point(1h), true));
  EXPECT_EQ(spend_all(1h + 10ms), 50);
  EXPECT_EQ(spend_all(2h), 151);
}

}  // namespace
}  // namespace cuaudit::probe
