#include "core/state/host_outputs.h"

#include <gtest/gtest.h>

#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

class HostOutputs : public testing::Test, public Program {
 protected:
  std::optional<std::vector<state::HostOutput>> of(Api api, Operation operation) {
    Call next = now;
    next.api = api;
    next.operation = std::move(operation);
    return state::host_outputs(state(), next);
  }

  auto of_download(Bytes offset, Bytes size) {
    Endpoint to = pinned;
    to.address = to.address + offset;
    return of(Api::api_cudaMemcpyAsync, Copy{.to = to, .from = device, .shape = {size}});
  }

  const Endpoint device = allocate(), pinned = allocate(Memory::pinned), managed = allocate(Memory::managed);
};

TEST_F(HostOutputs, ADownloadHasOnlyThePagesThatItFills) {
  launch(device);
  const auto outputs = of_download(100, 3 * page_size).value_or(std::vector<state::HostOutput>());
  ASSERT_EQ(outputs.size(), 1);
  EXPECT_EQ(outputs[0].pages, (Range{pinned.address + page_size, 2 * page_size}));
  EXPECT_EQ(outputs[0].element, Element::float32);
}

TEST_F(HostOutputs, ASmallDownloadMayBeAFlag) { EXPECT_FALSE(of_download(0, 4)); }

TEST_F(HostOutputs, AHostFunctionMayReadTheResultsOfTheRoundBefore) {
  queue_callback();
  EXPECT_FALSE(of_download(0, buffer_size));
  wait_for_device();
  EXPECT_TRUE(of_download(0, buffer_size));
}

TEST_F(HostOutputs, AKernelHasThoseThatItsSignatureLetsItWrite) {
  const auto count = [&](const Endpoint& end, Passing passing) {
    Launch kernel = kernel_on(end);
    kernel.arguments[0].passing = passing;
    const auto outputs = of(Api::api_cudaLaunchKernel, kernel);
    return outputs ? static_cast<int>(outputs->size()) : -1;
  };
  EXPECT_EQ(count(managed, Passing::pointer), 1);
  EXPECT_EQ(count(pinned, Passing::pointer), 1);
  EXPECT_EQ(count(device, Passing::pointer), 0);
  EXPECT_EQ(count(pinned, Passing::const_pointer), 0);
  EXPECT_EQ(count(pinned, Passing::volatile_pointer), -1);
}

TEST_F(HostOutputs, AnEarlyReadReplacesTheWarningOnItsDownload) {
  launch(device);
  copy_async(pinned, device);
  feed(EarlyRead{.site = SiteId{99}, .address = pinned.address + 8, .written = 1});
  EXPECT_EQ(alarms(), "error[early-read]");
}

}  // namespace
}  // namespace cuaudit::test
