#include "tests/deep/traced_simulation.h"

namespace cuaudit::test {
namespace {

struct TwoStreams : TracedSimulation {
  static constexpr int count = 4096;
  int* middle = make<int>(count, 0);
  int* out = make<int>(count, 0);
  Handle first = create_stream();
  Handle second = create_stream();

  void produce(int begin, unsigned size) {
    kernel(
        size, [&](int i) { store(middle + begin + i, i + 1); }, middle);
  }
  SiteId consume(int begin, unsigned size) {
    return kernel(
        size, [&](int i) { store(out + begin + i, load(middle + begin + i) + 1); }, as_input(middle), out);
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

using Noop = TracedSimulation;

TEST_F(Noop, AKernelThatTouchesNothingIsAFindingOnceItsOutputIsUsed) {
  auto* out = make<int>(1024);
  kernel(
      1024, [](int /*i*/) {}, out);
  EXPECT_EQ(alarms(), "");
  download(out, 1024);
  EXPECT_EQ(alarms(), "warning[noop-kernel]");
}

TEST_F(Noop, AKernelThatReadsAndFindsNothingToWriteIsNone) {
  auto* data = make<int>(256, 3);
  auto* flag = make<int>(1, 0);
  kernel(
      256,
      [&](int i) {
        if (load(data + i) < 0) store(flag, 1);
      },
      as_input(data), flag);
  download(flag, 1);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Noop, AnEmptyPieceOfALoopIsNone) {
  auto* data = make<int>(256, 0);
  launch_site = SiteId{900};
  for (const int length : {0, 256}) {
    kernel(
        256,
        [&](int i) {
          if (i < length) store(data + i, i);
        },
        data);
    download(data, 256);
  }
  EXPECT_EQ(alarms(), "");
}

using Races = TracedSimulation;

TEST_F(Races, ASumWithNoAtomicIsNamedAtItsStore) {
  auto* total = make<int>(1, 0);
  const unsigned line = __LINE__ + 1;
  const auto add = [&](int /*i*/) { store(total, load(total) + 1); };
  kernel(256, add, total);
  EXPECT_EQ(alarms(), "warning[kernel-race]");
  EXPECT_EQ(finding(Rule::kernel_race).kernel_sites.at(0), line_of(line, trace::Step::write));
}

TEST_F(Races, AtomicsAndEqualValuesAreNone) {
  auto* total = make<int>(2, 0);
  kernel(
      256, [&](int i) { atomic_add(total, i), store(total + 1, 7); }, total);
  EXPECT_EQ(alarms(), "");
}

using Footprints = TracedSimulation;

TEST_F(Footprints, SpareLaterLaunchesTheBuffersThatTheyDoNotTouch) {
  auto* used = make<int>(256, 0);
  auto* unused = make<int>(256, 0);
  launch_site = SiteId{900};
  for (int pass = 0; pass < 20; pass++)
    operation(
        "step", 256, [&](int i) { store(used + i, pass); }, used, unused);
  const std::vector<ScanRequest> scans = std::get<Call>(events->at(events->size() - 2)).scans;
  ASSERT_EQ(scans.size(), 1);
  EXPECT_EQ(scans[0].buffer, address_of(used));
}

using Strays = TracedSimulation;

TEST_F(Strays, AReadPastTheEndIsFoundThoughItsValueIsUnused) {
  auto* in = make<int>(128, 1);
  operation(
      "look", 128, [&](int i) { load(in + i + 1); }, in);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
  EXPECT_EQ(facts_of<facts::KernelOverrun>(Rule::kernel_overrun).access.value_or(KernelAccess{}).address,
            address_of(in + 128));
}

TEST_F(Strays, ReadingBackTheSameOverrunIsOneFault) {
  auto* totals = make<int>(128);
  kernel(
      256, [&](int i) { store(totals + i, i); }, totals);
  kernel(
      256, [&](int i) { load(totals + i); }, as_input(totals));
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
}

TEST_F(Strays, ALaterLaunchThatIsNotTracedIsCaughtByTheRedzone) {
  auto* out = make<int>(1024, 0);
  launch_site = SiteId{900};
  for (int pass = 0; pass < 20; pass++)
    kernel(
        1024, [&](int i) { store(out + i + pass / 19, pass); }, out);
  EXPECT_EQ(record().totals.traced_launches, 16);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
}

}  // namespace
}  // namespace cuaudit::test
