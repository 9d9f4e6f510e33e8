#include "tests/deep/simulation.h"

namespace cuaudit::test {
namespace {

using Unset = Simulation;

TEST_F(Unset, ASumIntoNewFloatsIsAWarningOnceItIsDownloaded) {
  auto* sums = make<float>(128);
  const SiteId site = kernel(
      128, [&](int i) { sums[i] = on_gpu(sums[i] + 1); }, sums);
  EXPECT_EQ(alarms(), "");
  download(sums, 128);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
  EXPECT_EQ(finding(Rule::uninitialized_input).site, site);
}

TEST_F(Unset, ASumIntoOneNewDouble) {
  auto* sum = make<double>(1);
  kernel(
      128, [&](int i) { *sum += i; }, sum);
  download(sum, 1);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
}

TEST_F(Unset, AtomicSumsOfDoublesLeaveTheFillAsItIs) {
  auto* sums = make<double>(4);
  kernel(
      128, [](int /*i*/) {}, sums);
  download(sums, 4);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
}

TEST_F(Unset, ASumThroughAPointerOfNoKnownType) {
  auto* sums = make<float>(128);
  auto* limits = make<int>(128);
  kernel(
      128, [&](int i) { limits[i] = 0x7FFFFFFF; }, reinterpret_cast<char*>(limits));
  EXPECT_EQ(alarms(), "");
  kernel(
      128, [&](int i) { sums[i] = on_gpu(sums[i] + 1); }, reinterpret_cast<char*>(sums));
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
}

TEST_F(Unset, AHistogramThatWasNeverCleared) {
  auto* bins = make<unsigned>(256);
  kernel(
      1000, [&](int i) { bins[i % 200]++; }, bins);
  download(bins, 256);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
}

TEST_F(Unset, IntegersWithTheirTopBitSetAreNotTakenForSums) {
  auto* flags = make<unsigned>(8192);
  kernel(
      8192, [&](int i) { flags[i] = 0x80010000U | static_cast<unsigned>(i); }, flags);
  download(flags, 8192);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Unset, AnInputThatWasNeverUploadedIsFollowedToTheHost) {
  auto* in = make<float>(256);
  auto* middle = make<float>(256);
  auto* total = make<float>(1, 0);
  const SiteId site = kernel(
      256, [&](int i) { middle[i] = on_gpu(in[i] * 2); }, in, middle);
  kernel(
      256, [&](int i) { *total = on_gpu(*total + middle[i]); }, as_input(middle), total);
  download(total, 1);
  EXPECT_EQ(alarms(), "warning[uninitialized-input]");
  EXPECT_EQ(finding(Rule::uninitialized_input).site, site);
  EXPECT_TRUE(facts_of<facts::UninitializedInput>(Rule::uninitialized_input).input);
}

TEST_F(Unset, PaddingThatIsComputedButNeverFetchedIsNoFault) {
  auto* data = make<float>(1024);
  upload(data, 1000, 1.0F);
  kernel(
      1024, [&](int i) { data[i] = on_gpu(data[i] * 2); }, data);
  download(data, 1000);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Unset, AGridThatRoundsDownIsTheCauseOfTheRead) {
  auto* out = make<int>(1030);
  const SiteId site = kernel(
      1024, [&](int i) { out[i] = i; }, out);
  download(out, 1030);
  EXPECT_EQ(alarms(), "warning[partial-write]");
  EXPECT_EQ(finding(Rule::partial_write).site, site);
  EXPECT_EQ(facts_of<facts::PartialWrite>(Rule::partial_write).unwritten.count, 6);
  EXPECT_EQ(finding(Rule::uninitialized_read).causes.at(0).finding, finding(Rule::partial_write).id);
}

TEST_F(Unset, APartialWriteIsTheCauseOfWhatTheNextKernelReads) {
  auto* middle = make<float>(1000);
  auto* total = make<float>(1, 0);
  kernel(
      768, [&](int i) { middle[i] = 1; }, middle);
  kernel(
      1000, [&](int i) { *total = on_gpu(*total + middle[i]); }, as_input(middle), total);
  download(total, 1);
  EXPECT_EQ(alarms(), "warning[partial-write]");
}

TEST_F(Unset, TilesThatMissTwoEdges) {
  auto* map = make<float>(100 * 70);
  kernel(
      96 * 64, [&](int i) { map[i / 96 * 100 + i % 96] = 1; }, map);
  download(map, 100 * 70);
  EXPECT_EQ(alarms(), "warning[partial-write]");
}

TEST_F(Unset, PaddedRowsAndBordersAreNoFault) {
  auto* rows = make<float>(256 * 16);
  kernel(
      100 * 16, [&](int i) { rows[i / 100 * 256 + i % 100] = 1; }, rows);
  download(rows, 256 * 16);
  auto* grid = make<float>(100 * 100);
  kernel(
      98 * 98, [&](int i) { grid[(i / 98 + 1) * 100 + i % 98 + 1] = 1; }, grid);
  download(grid, 100 * 100);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Unset, ACompactionIsNoFault) {
  auto* kept = make<int>(3000);
  auto* count = make<int>(1, 0);
  kernel(
      3000, [&](int i) { i % 3 == 0 ? kept[(*count)++] = i : 0; }, kept, count);
  download(kept, 3000);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Unset, TwoLaunchesMayEachWriteAHalf) {
  auto* out = make<int>(1024);
  kernel(
      512, [&](int i) { out[i] = i; }, out);
  download(out, 512);
  kernel(
      512, [&](int i) { out[512 + i] = i; }, out);
  download(out, 1024);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Unset, AKernelThatWritesNothingIsTheCauseOfTheRead) {
  auto* out = make<int>(1024);
  kernel(
      1024, [](int /*i*/) {}, out);
  download(out, 1024);
  EXPECT_EQ(alarms(), "warning[noop-kernel]");
}

}  // namespace
}  // namespace cuaudit::test
