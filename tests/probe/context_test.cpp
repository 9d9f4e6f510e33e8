// A context's device is remembered only for as long as its handle cannot have gone to another context.
#include <gtest/gtest.h>

#include "tests/support/fake_driver.h"

namespace cuaudit::probe {
namespace {

int device_of(ContextReader& reader, Api api) {
  Call call{.api = api};
  reader.find(call);
  return call.device;
}

TEST(ContextReader, AsksAgainAtACallThatDoesNotOnlyQueueWork) {
  test::FakeDriver driver;
  ContextReader reader;
  EXPECT_EQ(device_of(reader, Api::api_cudaEventRecord), 0);
  driver.device = 1;
  EXPECT_EQ(device_of(reader, Api::api_cudaStreamCreate), 1);
  EXPECT_EQ(device_of(reader, Api::api_cudaEventRecord), 1);
}

TEST(ContextReader, AsksAgainOnceAnyThreadHasAllocatedOrReset) {
  test::FakeDriver driver;
  ContextReader reader;
  EXPECT_EQ(device_of(reader, Api::api_cudaEventRecord), 0);
  driver.device = 1;
  memory_changed();
  EXPECT_EQ(device_of(reader, Api::api_cudaEventRecord), 1);
}

}  // namespace
}  // namespace cuaudit::probe
