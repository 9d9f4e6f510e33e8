// Which work a wait proves to have ended. Too bold an answer has a pinned source hashed before it is written.
#include <gtest/gtest.h>

#include "core/state/streams.h"

namespace cuaudit::state {
namespace {

constexpr Handle worker{0x100};

TEST(Horizon, WorkThatAnotherThreadQueuesDuringAWaitMayStillBeRunning) {
  Streams streams;
  const Epoch before = streams.queue(streams.enter({.stream = worker}), 1);
  const Epoch during = streams.queue(streams.enter({.stream = worker}), 2);
  streams.apply({Ordering::wait_for_context}, {.entered = 1, .thread = 1}, 3);
  EXPECT_TRUE(streams.is_done(before));
  EXPECT_FALSE(streams.is_done(during));
  EXPECT_TRUE(streams.may_be_seen(during));
}

TEST(Horizon, AWaitForAnIdleStreamProvesNothingOfTheLegacyStream) {
  Streams streams;
  const Epoch legacy = streams.queue(streams.enter({}), 1);
  streams.apply({Ordering::wait_for_stream}, {.entered = 1, .stream = worker}, 2);
  EXPECT_FALSE(streams.is_done(legacy));
}

}  // namespace
}  // namespace cuaudit::state
