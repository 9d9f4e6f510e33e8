// Kernels that write memory which the host can read.
#include <gtest/gtest.h>

#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

class EarlyReads : public testing::Test, protected Program {
 protected:
  void launch_on(std::initializer_list<std::pair<Endpoint, Passing>> arguments) {
    Launch kernel{.kernel = "k", .arguments_known = true};
    for (const auto& [end, passing] : arguments) {
      kernel.arguments.push_back(kernel_on(end).arguments.front());
      kernel.arguments.back().passing = passing;
    }
    call(Api::api_cudaLaunchKernel, kernel);
  }

  const Endpoint input_ = allocate(Memory::managed);
  const Endpoint output_ = allocate(Memory::managed);
  const Endpoint device_ = allocate();
};

TEST_F(EarlyReads, AnOutputThatIsFreedWithNoWaitIsAWarningAtTheLaunch) {
  const SiteId site = launch(output_);
  free(output_);
  wait_for_device();
  EXPECT_EQ(alarms(), "warning[early-read]");
  EXPECT_EQ(finding(Rule::early_read).site, site);
}

TEST_F(EarlyReads, SoIsPinnedMemoryThatIsLeftAtExit) {
  launch(allocate(Memory::pinned));
  EXPECT_EQ(alarms(), "warning[early-read]");
}

TEST_F(EarlyReads, TheInputMayBeFreedFirst) {
  launch_on({{input_, Passing::const_pointer}, {output_, Passing::pointer}});
  free(input_);
  free(device_);
  free(output_);
  EXPECT_EQ(alarms(), "warning[early-read]");
}

TEST_F(EarlyReads, AWaitInAnotherStreamDoesNotCount) {
  create_stream();
  launch(output_);
  create_stream();
  wait_for_stream();
  EXPECT_EQ(alarms(), "warning[early-read]");
}

TEST_F(EarlyReads, AWaitCountsEvenAfterAnotherArgumentIsFreed) {
  launch_on({{input_, Passing::pointer}, {output_, Passing::pointer}});
  free(input_);
  wait_for_device();
  EXPECT_EQ(alarms(), "");
}

TEST_F(EarlyReads, TheFreeOfAnotherBufferIsAWait) {
  launch(output_);
  free(device_);
  free(output_);
  EXPECT_EQ(alarms(), "");
}

TEST_F(EarlyReads, AKernelWhoseDeviceOutputIsUsedMayOnlyReadTheManagedBuffer) {
  launch_on({{input_, Passing::pointer}, {device_, Passing::pointer}});
  free(input_);
  launch(device_);
  EXPECT_EQ(alarms(), "");
}

TEST_F(EarlyReads, ConstPointersStructsAndFlagsGiveNoFinding) {
  launch_on({{input_, Passing::const_pointer}});
  EXPECT_EQ(alarms(), "");
  launch_on({{input_, Passing::member}});
  EXPECT_EQ(alarms(), "");
  launch_on({{input_, Passing::volatile_pointer}, {output_, Passing::pointer}});
  EXPECT_EQ(alarms(), "");
}

TEST_F(EarlyReads, ABlockingLaunchIsItsOwnWait) {
  feed(Conditions{.sees_driver = true, .launch_blocking = true});
  launch(output_);
  EXPECT_EQ(alarms(), "");
}

}  // namespace
}  // namespace cuaudit::test
