// Which work a wait proves to have ended. Too bold an answer has a pinned source hashed before it is written.
#include <gtest/gtest.h>

#include "core/state/ordering.h"
#include "core/state/streams.h"

namespace cuaudit::state {
namespace {

constexpr Handle worker{0x100};

Epoch queue_work(Streams& streams, const Call& call, Tick now) {
  Stream& stream = streams.of(call);
  streams.enter(stream, now);
  streams.mark(stream, Queued::work, now);
  return stream.position();
}

TEST(Horizon, WorkThatAnotherThreadQueuesDuringAWaitMayStillBeRunning) {
  Streams streams;
  const Epoch before = queue_work(streams, {.stream = worker}, 1);
  const Epoch during = queue_work(streams, {.stream = worker}, 2);
  OrderingCalls(streams).apply({Ordering::wait_for_context}, {.entered = 1, .thread = 1}, 3);
  EXPECT_TRUE(streams.is_done(before));
  EXPECT_FALSE(streams.is_done(during));
  EXPECT_TRUE(streams.may_be_seen(during));
}

TEST(Horizon, AWaitForAnIdleStreamProvesNothingOfTheLegacyStream) {
  Streams streams;
  const Epoch legacy = queue_work(streams, {}, 1);
  OrderingCalls(streams).apply({Ordering::wait_for_stream}, {.entered = 1, .stream = worker}, 2);
  EXPECT_FALSE(streams.is_done(legacy));
}

}  // namespace
}  // namespace cuaudit::state
