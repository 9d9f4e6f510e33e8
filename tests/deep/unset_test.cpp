#include "tests/deep/traced_simulation.h"

namespace cuaudit::test {
namespace {

using Unset = TracedSimulation;

TEST_F(Unset, ASumIntoNewFloatsIsAWarningOnceItIsDownloaded) {
  auto* sums = make<float>(128);
  const SiteId site = kernel(
      128, [&](int i) { store(sums + i, load(sums + i) + 1); }, sums);
  EXPECT_EQ(alarms(), "");
  download(sums, 128);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
  EXPECT_EQ(finding(Rule::uninitialized_input).site, site);
}

TEST_F(Unset, AnAtomicSumIntoOneNewDouble) {
  auto* sum = make<double>(1);
  kernel(
      128, [&](int i) { atomic_add(sum, i); }, sum);
  download(sum, 1);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
}

TEST_F(Unset, ThePoisonThatSuchASumLeavesIsNoSecondFault) {
  auto* sum = make<double>(1);
  kernel(
      128, [&](int /*i*/) { atomic_add(reinterpret_cast<long*>(sum), 0); }, sum);
  download(sum, 1);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
}

TEST_F(Unset, AHistogramThatWasNeverClearedNeedsNoType) {
  auto* bins = make<unsigned>(256);
  operation(
      "count", 1024, [&](int i) { atomic_add(bins + i % 200, 1); }, bins);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
}

TEST_F(Unset, OneUnwrittenByteIsFound) {
  auto* text = make<char>(101);
  auto* out = make<int>(128);
  upload(text, 100, 'a');
  kernel(
      101, [&](int i) { store(out + i, load(text + i)); }, as_input(text), out);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
  EXPECT_EQ(facts_of<facts::UninitializedInput>(Rule::uninitialized_input).access.value_or(KernelAccess{}).address,
            address_of(text + 100));
}

TEST_F(Unset, AnInputThatWasNeverUploadedIsFollowedToTheHost) {
  auto* in = make<float>(256);
  auto* middle = make<float>(256);
  auto* out = make<float>(256);
  const SiteId site = kernel(
      256, [&](int i) { store(middle + i, load(in + i) * 2); }, in, middle);
  kernel(
      256, [&](int i) { store(out + i, load(middle + i) + 1); }, as_input(middle), out);
  download(out, 256);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
  EXPECT_EQ(finding(Rule::uninitialized_input).site, site);
}

TEST_F(Unset, ScratchThatIsNeverReadIsNotBlamedForANan) {
  auto* scratch = make<float>(256);
  auto* data = make<float>(256, 0);
  kernel(
      256, [&](int i) { store(data + i, load(data + i) / 0.0F); }, scratch, data);
  download(data, 256);
  EXPECT_EQ(alarms(), "warning[not-a-number]");
}

TEST_F(Unset, PaddingThatIsComputedButNeverFetchedIsNoFault) {
  auto* data = make<float>(1024);
  upload(data, 1000, 1.0F);
  kernel(
      1024, [&](int i) { store(data + i, load(data + i) * 2); }, data);
  download(data, 1000);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Unset, PaddingThatIsOnlyCopiedIsNoFault) {
  auto* in = make<int>(1024);
  auto* out = make<int>(1024);
  upload(in, 1000, 1);
  kernel(
      1024, [&](int i) { store(out + i, load(in + i)); }, as_input(in), out);
  download(out, 1000);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Unset, AGridThatRoundsDownIsTheCauseOfTheRead) {
  auto* out = make<int>(1030);
  const SiteId site = kernel(
      1024, [&](int i) { store(out + i, i); }, out);
  download(out, 1030);
  EXPECT_EQ(alarms(), "warning[partial-write]");
  EXPECT_EQ(finding(Rule::partial_write).site, site);
  EXPECT_EQ(facts_of<facts::PartialWrite>(Rule::partial_write).unwritten.count, 6);
}

TEST_F(Unset, APartialWriteIsTheCauseOfWhatTheNextKernelReads) {
  auto* middle = make<int>(1000);
  auto* total = make<int>(1, 0);
  kernel(
      768, [&](int i) { store(middle + i, 1); }, middle);
  kernel(
      1000, [&](int i) { atomic_add(total, load(middle + i)); }, as_input(middle), total);
  EXPECT_EQ(alarms(), "warning[partial-write]");
}

TEST_F(Unset, WritesThatTheKernelsOwnTestEndsAreNoFault) {
  auto* halo = make<float>(4096);
  kernel(
      1024,
      [&](int i) {
        if (i < 1000) store(halo + i, 1);
      },
      halo);
  download(halo, 4096);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Unset, ACompactionIsNoFault) {
  auto* kept = make<int>(3072);
  auto* count = make<int>(1, 0);
  kernel(
      3072,
      [&](int i) {
        if (i % 3 == 2) store(kept + atomic_add(count, 1), i);
      },
      kept, count);
  download(kept, 3072);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Unset, TwoLaunchesMayEachWriteAHalf) {
  auto* out = make<int>(1024);
  kernel(
      512, [&](int i) { store(out + i, i); }, out);
  download(out, 512);
  kernel(
      512, [&](int i) { store(out + 512 + i, i); }, out);
  download(out, 1024);
  EXPECT_EQ(alarms(), "");
}

}  // namespace
}  // namespace cuaudit::test
