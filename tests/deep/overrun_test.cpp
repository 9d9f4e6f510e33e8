#include "tests/deep/simulation.h"

namespace cuaudit::test {
namespace {

using Redzones = Simulation;

TEST_F(Redzones, GiveTheElementAndItsValue) {
  auto* out = make<float>(1000);
  const SiteId site = kernel(
      1024, [&](int i) { out[i] = 2.5; }, out);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
  EXPECT_EQ(finding(Rule::kernel_overrun).site, site);
  const facts::Elements written = facts_of<facts::KernelOverrun>(Rule::kernel_overrun).written;
  EXPECT_EQ(std::tuple(written.offset, written.count, written.bits), std::tuple(4000, 24, 0x40200000));
}

TEST_F(Redzones, DoNotBlameTheNextLaunchAgain) {
  auto* out = make<int>(128);
  kernel(
      129, [&](int i) { out[i] = i; }, out);
  kernel(
      128, [&](int i) { out[i]++; }, out);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
}

TEST_F(Redzones, CatchAWriteBeforeTheStart) {
  make<int>(100);
  auto* out = make<int>(100, 0);
  kernel(
      100, [&](int i) { out[i - 1] = 7; }, out);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
  EXPECT_EQ(facts_of<facts::KernelOverrun>(Rule::kernel_overrun).written.offset, -4);
}

TEST_F(Redzones, AnOverrunIntoTheNextBufferIsOneFault) {
  auto* first = make<int>(128);
  auto* second = make<int>(1024, 0);
  kernel(
      1024, [&](int i) { first[i] = i; }, first);
  kernel(
      1024, [&](int i) { second[i]++; }, second);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
}

TEST_F(Redzones, CatchACopyFromOneGuardIntoAnother) {
  auto* in = make<int>(100, 1);
  auto* out = make<int>(100);
  kernel(
      128, [&](int i) { out[i] = in[i]; }, as_input(in), out);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
}

TEST_F(Redzones, ShowInTheOutputOfAKernelThatReadsThem) {
  auto* in = make<double>(100, 1);
  auto* out = make<double>(100);
  kernel(
      100, [&](int i) { out[i] = in[i + 1] - in[i]; }, as_input(in), out);
  download(out, 100);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
  EXPECT_EQ(facts_of<facts::RedzoneInOutput>(Rule::kernel_overrun).output.offset, 99 * 8);
}

TEST_F(Redzones, GiveOnlyAWarningBesideAnotherStream) {
  auto* other = make<int>(128, 0);
  auto* out = make<int>(128);
  create_stream();
  kernel(
      128, [&](int i) { other[i]++; }, other);
  create_stream();
  kernel(
      129, [&](int i) { out[i] = i; }, out);
  EXPECT_EQ(alarms(), "warning[kernel-overrun]");
}

struct WithoutRedzones : Simulation {
  WithoutRedzones() : Simulation(false) {}
};

TEST_F(WithoutRedzones, TheUnusedBytesAreCompared) {
  auto* out = make<int>(1000);
  kernel(
      1000, [&](int i) { out[i] = i; }, out);
  EXPECT_EQ(alarms(), "");
  kernel(
      1024, [&](int i) { out[i] = i; }, out);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
}

TEST_F(WithoutRedzones, TheNextBufferIsComparedIfNoKernelMayWriteIt) {
  auto* out = make<int>(128);
  auto* table = make<int>(128, 5);
  kernel(
      129, [&](int i) { out[i] = i; }, out, as_input(table));
  EXPECT_EQ(alarms(), "warning[kernel-overrun]");
}

TEST_F(WithoutRedzones, ANeighbourThatTheKernelMayWriteIsNoEvidence) {
  auto* out = make<int>(128);
  auto* next = make<int>(128, 5);
  kernel(
      128, [&](int i) { out[i] = next[i]++; }, out, next);
  kernel(
      128, [&](int i) { out[i] = next[i]++; }, out);  // through a pointer that the first one stored
  EXPECT_EQ(alarms(), "");
}

// A second thread has `table`, which lies after `out`, and both threads use the legacy stream.
struct TwoThreads : WithoutRedzones {
  int* out = make<int>(128);
  int* table = make<int>(128, 5);

  // The table changes between the launch's scan results, and `meanwhile` comes before the launch returns.
  template <class Calls>
  void launch(const Calls& meanwhile) {
    const Tick entered = tick();
    const auto body = [&](int /*i*/) {
      table[0]++;
      const auto scans = std::exchange(now.scans, {});
      meanwhile();
      now.scans = scans;
      in_thread(0).overlap(tick() - entered);
    };
    kernel(1, body, out);
  }

  void upload_table(Tick overlapped) {
    in_thread(1).overlap(overlapped);
    upload(table, 128, 6);
  }
};

TEST_F(TwoThreads, AnUploadThatReturnsDuringTheLaunchExplainsTheChange) {
  launch([&] { upload_table(0); });
  EXPECT_EQ(alarms(), "");
}

TEST_F(TwoThreads, SoDoesOneThatReturnsBeforeTheReadingsArrive) {
  auto& scan_results = held.emplace();
  launch([] {});
  upload_table(1);
  feed(scan_results.front());
  EXPECT_EQ(alarms(), "");
}

TEST_F(TwoThreads, OneThatReturnsLaterWithdrawsTheWarning) {
  launch([] {});
  EXPECT_EQ(alarms(), "warning[kernel-overrun]");
  upload_table(0);
  EXPECT_EQ(alarms(), "");
}

TEST_F(TwoThreads, OneEnteredAfterTheReadingsLeavesTheWarning) {
  launch([] {});
  download(out, 128);
  upload_table(0);
  EXPECT_EQ(alarms(), "warning[kernel-overrun]");
}

TEST_F(TwoThreads, ANextBufferThatIsFreedDuringTheLaunchIsNoEvidence) {
  launch([&] {
    upload_table(0);
    call(Api::api_cudaFree, Release{.range = {address_of(table)}});
  });
  EXPECT_EQ(alarms(), "");
}

TEST_F(TwoThreads, TheUnusedBytesAreStillCompared) {
  auto* odd = make<int>(100);
  upload_table(0);
  in_thread(0).overlap(1);
  kernel(
      101, [&](int i) { odd[i] = i; }, odd);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
}

TEST_F(WithoutRedzones, AnUnwrittenInputIsANote) {
  auto* in = make<int>(128);
  auto* out = make<int>(128);
  kernel(
      128, [&](int i) { out[i] = in[i]; }, as_input(in), out);
  EXPECT_EQ(alarms(), "");
  EXPECT_EQ(finding(Rule::uninitialized_input).count, 1);
}

}  // namespace
}  // namespace cuaudit::test
