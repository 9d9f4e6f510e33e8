#include <gtest/gtest.h>

#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

struct Unfetched : testing::Test, Program {
  Endpoint host = allocate(Memory::pinned);
  Endpoint device = allocate();
};

TEST_F(Unfetched, TheFirstLaunchAfterTheUploadsGetsOneNote) {
  launch(device);
  copy_async(device, host);
  const SiteId first = launch(device);
  launch(device);
  const Finding hint = finding(Rule::lost_result);
  EXPECT_EQ(std::tuple(hint.site, hint.level, hint.count), std::tuple(first, Level::note, 1));
}

TEST_F(Unfetched, ABufferThatWasEverDownloadedGetsNone) {
  launch(device);
  copy_async(host, device);
  launch(device);
  EXPECT_EQ(finding(Rule::lost_result).count, 0);
}

TEST_F(Unfetched, NorDoesWorkThatEndsInManagedMemory) {
  launch(device);
  launch(allocate(Memory::managed));
  EXPECT_EQ(finding(Rule::lost_result).count, 0);
}

}  // namespace
}  // namespace cuaudit::test
