// The caches and shortcuts in front of the tables of streams give what the tables would.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "core/state/streams.h"

namespace cuaudit::state {
namespace {

Call call_in(std::uint64_t stream) { return {.stream = Handle{0x1000 + stream * 16}}; }

TEST(StreamLookup, ANewStreamWithAnOldHandleIsAnotherStream) {
  constexpr std::uint64_t count = 4000;
  Streams streams;
  std::vector<StreamId> old;
  for (std::uint64_t i = 0; i < count; i++) {
    Stream& stream = streams.of(call_in(i));
    old.push_back(stream.id);
    if (i % 2 == 0) streams.enter(stream, i + 1);
    ASSERT_EQ(streams.find(call_in(i)), streams.find(stream.id));
    streams.destroy(stream);
    ASSERT_EQ(streams.find(call_in(i)), nullptr);
  }
  for (std::uint64_t i = 0; i < count; i++) {
    ASSERT_NE(streams.of(call_in(i)).id, old[i]);
    ASSERT_EQ(streams.find(old[i]) != nullptr, i % 2 == 0) << "only a destroyed stream with pending work is kept";
  }
}

TEST(StreamLookup, DefaultStreamsWithTheSameHashStayApart) {
  Streams streams;
  const Call legacy{.stream = legacy_stream};
  const Call own{.thread = raw(legacy_stream) ^ raw(per_thread_stream), .stream = per_thread_stream};
  const StreamId first = streams.of(legacy).id;
  EXPECT_NE(streams.of(own).id, first);
  EXPECT_EQ(streams.of(legacy).id, first);
}

RC_GTEST_PROP(ClockLookup, KnowsExactlyWhatWasJoined, ()) {
  constexpr std::uint32_t most_streams = 40;
  const auto never = [](Epoch /*epoch*/) { return false; };
  Clock clock;
  std::map<StreamId, Tick> joined;
  Tick now = 0;
  for (const std::uint32_t id : *rc::gen::container<std::vector<std::uint32_t>>(rc::gen::inRange(2U, most_streams))) {
    clock.join(StreamId{1}, {StreamId{id}, joined[StreamId{id}] = ++now}, {}, IsDone(never));
    if (now % 16 == 0) clock.share({StreamId{1}, now}, IsDone(never));
  }
  for (std::uint32_t id = 1; id <= most_streams; id++) {
    const Tick latest = joined[StreamId{id}];
    RC_ASSERT(clock.knows({StreamId{id}, latest}) == (latest != 0));
    RC_ASSERT(!clock.knows({StreamId{id}, latest + 1}));
  }
}

}  // namespace
}  // namespace cuaudit::state
