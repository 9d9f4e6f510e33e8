#include "tests/deep/simulation.h"

namespace cuaudit::test {
namespace {

struct TwoStreams : Simulation {
  static constexpr int count = 4096;
  int* middle = make<int>(count, 0);
  int* out = make<int>(count, 0);
  Handle first = create_stream();
  Handle second = create_stream();

  void produce(int begin, int size) {
    kernel(
        static_cast<unsigned>(size), [&](int i) { middle[begin + i] = i + 1; }, middle);
  }
  SiteId consume(int begin, int size) {
    return kernel(
        static_cast<unsigned>(size), [&](int i) { out[begin + i] = middle[begin + i] + 1; }, as_input(middle), out);
  }
};

TEST_F(TwoStreams, AConsumerThatIsNotOrderedBehindItsProducerRaces) {
  on(first);
  produce(0, count);
  on(second);
  const SiteId site = consume(0, count);
  EXPECT_EQ(alarms(), "warning[stream-race]");
  EXPECT_EQ(finding(Rule::stream_race).site, site);
}

TEST_F(TwoStreams, AProducerThatOverwritesWhatIsStillBeingReadRaces) {
  on(first);
  consume(0, count);
  on(second);
  produce(0, count);
  EXPECT_EQ(alarms(), "warning[stream-race]");
}

TEST_F(TwoStreams, AnEventOrdersThem) {
  on(first);
  produce(0, count);
  record(Handle{7});
  on(second).queue_wait(Handle{7});
  consume(0, count);
  EXPECT_EQ(alarms(), "");
}

TEST_F(TwoStreams, SlicesThroughOneBasePointerDoNotRace) {
  for (const auto& [stream, begin] : {std::pair(first, 0), std::pair(second, count / 2)}) {
    on(stream);
    produce(begin, count / 2);
    consume(begin, count / 2);
  }
  EXPECT_EQ(alarms(), "");
}

using Noop = Simulation;

TEST_F(Noop, AnOutputThatKeepsItsUploadIsAFinding) {
  auto* data = make<int>(256, 3);
  for (int pass = 0; pass < 3; pass++) {
    kernel(
        256, [](int /*i*/) {}, data);
    repeat_site();
  }
  EXPECT_EQ(alarms(), "warning[noop-kernel]");
}

TEST_F(Noop, RewritingAnEarlierLaunchsResultIsNone) {
  auto* data = make<int>(256, 3);
  kernel(
      256, [&](int i) { data[i] = i; }, data);
  kernel(
      256, [&](int i) { data[i] = i; }, data);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Noop, ALaunchOfOneThreadIsNoneIfItsKernelWorksElsewhere) {
  auto* data = make<int>(256, 0);
  const auto number = [&](int i) { data[i] = i; };
  kernel(1, number, data);
  EXPECT_EQ(alarms(), "warning[noop-kernel]");
  kernel(256, number, data);
  EXPECT_EQ(alarms(), "");
}

}  // namespace
}  // namespace cuaudit::test
