// Which launch a kernel's fault is blamed on, and which launches count as having run.
#include <gmock/gmock.h>

#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

class Faults : public testing::Test, protected Program {
 protected:
  struct Launched {
    SiteId site;
    Tick tick;
  };

  std::vector<Launched> launch_many(int count) {
    std::vector<Launched> launches;
    for (int i = 0; i < count; i++) {
      const SiteId site = launch(data_);
      launches.push_back({site, tick()});
    }
    return launches;
  }

  void fault(std::vector<Breadcrumb> breadcrumbs = {}, bool launch_in_progress = false) {
    feed(Progress{Progress::Occasion::fault, std::move(breadcrumbs), launch_in_progress});
    wait_for_device(Status::illegal_address);
  }

  [[nodiscard]] facts::KernelFault facts() const {
    return std::get<facts::KernelFault>(finding(Rule::kernel_fault).facts);
  }

  const Endpoint data_ = allocate();
};

TEST_F(Faults, BreadcrumbsNameTheLaunchAndThoseBehindItDidNotRun) {
  const auto launches = launch_many(200);
  fault({{launches[137].tick, launches[138].tick}});
  EXPECT_EQ(finding(Rule::kernel_fault).site, launches[138].site);
  EXPECT_TRUE(facts().certain());
  EXPECT_EQ(facts().suspects.at(0).number, 139U);
  EXPECT_EQ(record().totals.launches_run(), 139U);
}

TEST_F(Faults, LaunchesWithNoBreadcrumbBetweenThemAreAllSuspects) {
  const auto launches = launch_many(20);
  fault({{launches[4].tick, launches[7].tick}});
  EXPECT_FALSE(facts().certain());
  EXPECT_EQ(facts().suspect_count, 3U);
}

TEST_F(Faults, SoIsALaunchThatIsRunningInAnotherStream) {
  create_stream();
  const Tick first = launch_many(2)[0].tick;
  create_stream();
  const Tick second = launch_many(2)[0].tick;
  fault({{0, first}, {0, second}});
  EXPECT_EQ(facts().suspect_count, 2U);
}

TEST_F(Faults, NoLaunchIsCertainWhileAnotherThreadIsLaunching) {
  launch_many(1);
  fault({}, true);
  EXPECT_FALSE(facts().certain());
}

TEST_F(Faults, NorOnceTheOldestHaveBeenForgotten) {
  const auto launches = launch_many(5000);
  fault({{0, launches[0].tick}});
  EXPECT_FALSE(facts().certain());
}

TEST_F(Faults, ABlockingLaunchThatReturnsTheFaultIsItsCause) {
  feed(Conditions{.sees_driver = true, .launch_blocking = true});
  launch_many(3);
  const SiteId site = call(Api::api_cudaLaunchKernel, Launch{.kernel = "bad()"}, Status::illegal_address);
  EXPECT_EQ(alarms(), "error[kernel-fault]");
  EXPECT_EQ(finding(Rule::kernel_fault).site, site);
  EXPECT_TRUE(facts().certain());
}

TEST_F(Faults, ACapturedLaunchDoesNotRun) {
  create_stream();
  call(Api::api_cudaStreamBeginCapture, Order{Ordering::begin_capture});
  launch_many(3);
  EXPECT_EQ(record().totals.launches_run(), 0U);
}

TEST_F(Faults, ASecondOneAfterAResetIsReported) {
  launch_many(1);
  fault();
  wait_for_device(Status::illegal_address);
  EXPECT_EQ(alarms(), "error[kernel-fault]");
  call(Api::api_cudaDeviceReset, Reset{now.context, 0});
  launch(allocate());
  fault();
  EXPECT_EQ(alarms(), "error[kernel-fault] error[kernel-fault]");
}

TEST_F(Faults, ASecondGpusErrorIsTheSameFault) {
  launch_many(1);
  use_device(1).launch(allocate());
  use_device(0).wait_for_device(Status::illegal_address);
  use_device(1).wait_for_device(Status::illegal_address);
  launch(allocate());
  wait_for_device(Status::illegal_address);
  EXPECT_EQ(alarms(), "error[kernel-fault]");
}

TEST_F(Faults, AWordInAStructThatLooksLikeAHostPointerIsNoEvidence) {
  const Argument word{0, Passing::member, 0, 0x7ffc00001000, "Functor", Memory::stack};
  call(Api::api_cudaLaunchKernel, Launch{.kernel = "relu(Functor)", .arguments_known = true, .arguments = {word}});
  fault();
  EXPECT_EQ(alarms(), "error[kernel-fault]");
}

TEST_F(Faults, TheFaultIsTheLastFailureEvenIfOnlyAWaitReturnsIt) {
  call(Api::api_cudaMalloc, Allocate{.range = {{}, 4096}}, Status::out_of_memory);
  launch_many(1);
  fault();
  EXPECT_EQ(record().last_failure, finding(Rule::kernel_fault).id);
}

TEST_F(Faults, AStallListsTheRunningLaunchUntilItIsWaitedFor) {
  const auto launches = launch_many(5);
  feed(Progress{Progress::Occasion::stalled, {{launches[1].tick, launches[2].tick}}});
  EXPECT_EQ(record().running.count, 1U);
  EXPECT_EQ(record().running.queued, 2U);
  EXPECT_EQ(record().running.first[0].site, launches[2].site);
  wait_for_device();
  EXPECT_EQ(record().running.count, 0U);
}

TEST_F(Faults, ALongStallIsAHangUntilTheLaunchEnds) {
  const auto launches = launch_many(5);
  for (const std::uint64_t milliseconds : {1000U, 1200U, 1400U, 1600U, 1800U})
    feed(Progress{Progress::Occasion::stalled, {{launches[1].tick, launches[2].tick}}, false, milliseconds});
  const Finding hang = finding(Rule::kernel_hang);
  EXPECT_TRUE(hang.if_failed);
  EXPECT_EQ(hang.site, launches[2].site);
  EXPECT_EQ(hang.count, 1U);
  EXPECT_EQ(std::get<facts::KernelHang>(hang.facts).milliseconds, 1800U);
  EXPECT_TRUE(std::get<facts::KernelHang>(hang.facts).launch.arguments.has_value());
  wait_for_device();
  EXPECT_EQ(alarms(), "");
}

TEST_F(Faults, LaunchesWithNoBreadcrumbBetweenThemMayEachTakeASecond) {
  launch_many(5);
  feed(Progress{Progress::Occasion::stalled, {}, false, 4900});
  EXPECT_EQ(alarms(), "");
  feed(Progress{Progress::Occasion::stalled, {}, false, 5000});
  EXPECT_EQ(alarms(), "warning[kernel-hang]");
}

TEST_F(Faults, AWaitBehindAHostFunctionIsNoHangOfTheKernel) {
  launch_many(1);
  queue_callback();
  feed(Progress{Progress::Occasion::stalled, {}, false, 5000});
  EXPECT_EQ(alarms(), "");
}

}  // namespace
}  // namespace cuaudit::test
