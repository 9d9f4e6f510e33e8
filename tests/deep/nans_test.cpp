#include "tests/deep/simulation.h"

namespace cuaudit::test {
namespace {

using Nans = Simulation;

TEST_F(Nans, AreBlamedOnTheLaunchThatMadeThemAndNotOnThoseThatPassThemOn) {
  auto* data = make<float>(256, 4);
  auto* out = make<float>(256);
  auto* copied = make<float>(256);
  const SiteId site = kernel(
      256, [&](int i) { data[i] = on_gpu(std::sqrt(data[i] - (i == 70 ? 5.0F : 0))); }, data);
  kernel(
      256, [&](int i) { out[i] = on_gpu(data[i] + 1); }, as_input(data), out);
  copy(copied, out, 256);
  const SiteId fetched = download(copied, 256);
  EXPECT_EQ(alarms(), "warning[not-a-number]");
  const auto facts = facts_of<facts::NotANumber>(Rule::not_a_number);
  EXPECT_EQ(std::tuple(facts.launch.site, facts.first.offset, facts.downloaded), std::tuple(site, 280, fetched));
}

TEST_F(Nans, AreTracedBackToTheFirstInfinity) {
  auto* data = make<float>(64, 1);
  const auto grow = [&](int i) {
    data[i] = on_gpu(std::isinf(data[i]) ? data[i] * 0 : data[i] * (i == 9 ? 1e10F : 2));
  };
  for (int step = 0; step < 8; step++) kernel(64, grow, data);
  download(data, 64);
  const auto facts = facts_of<facts::NotANumber>(Rule::not_a_number);
  EXPECT_EQ(std::tuple(facts.launch.number, facts.first.offset), std::tuple(4, 36));
  EXPECT_EQ(facts.made_nan.value_or(facts::NumberedLaunch{}).number, 5);
}

TEST_F(Nans, InAllOfANewBufferAreNotTakenForItsFill) {
  auto* in = make<float>(256, 0);
  auto* out = make<float>(256);
  kernel(
      256, [&](int i) { out[i] = on_gpu(in[i] / in[255 - i]); }, as_input(in), out);
  download(out, 256);
  EXPECT_EQ(alarms(), "warning[not-a-number]");
}

TEST_F(Nans, ThatWereUploadedOrStoredAreNoFault) {
  auto* in = make<float>(64, NAN);
  auto* out = make<float>(64);
  auto* marked = make<float>(64);
  kernel(
      64, [&](int i) { out[i] = on_gpu(in[i] * 2); }, as_input(in), out);
  kernel(
      64, [&](int i) { marked[i] = i % 2 == 0 ? NAN : 1; }, marked);
  kernel(
      64, [&](int i) { marked[i] = on_gpu(marked[i] + 1); }, marked);
  download(out, 64);
  download(marked, 64);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Nans, ThatAreReplacedBeforeTheDownloadAreNoFault) {
  auto* data = make<float>(64, -1);
  kernel(
      64, [&](int i) { data[i] = on_gpu(std::log(data[i])); }, data);
  kernel(
      64, [&](int i) { data[i] = std::isnan(data[i]) ? 0 : data[i]; }, data);
  download(data, 64);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Nans, AreNotLookedForInABufferOfSeveralTypes) {
  auto* pool = make<float>(512, 0);
  auto* limits = reinterpret_cast<int*>(pool + 256);
  kernel(
      256, [&](int i) { pool[i] = 1, limits[i] = 0x7FFFFFFF; }, pool, limits);
  download(pool, 512);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Nans, AreTracedWhenReadingsArriveOutOfOrder) {
  auto* data = make<float>(64, -1);
  auto* out = make<float>(64);
  std::vector<ScanResults>& late = held.emplace();
  const SiteId site = kernel(
      64, [&](int i) { data[i] = on_gpu(std::log(data[i])); }, data);
  kernel(
      64, [&](int i) { out[i] = on_gpu(data[i] + 1); }, as_input(data), out);
  download(out, 64);
  call(Api::api_cudaFree, Release{AllocationKind::device, {address_of(data)}});
  std::for_each(late.rbegin(), late.rend(), [&](const ScanResults& each) { feed(each); });
  EXPECT_EQ(alarms(), "warning[not-a-number]");
  EXPECT_EQ(finding(Rule::not_a_number).site, site);
}

}  // namespace
}  // namespace cuaudit::test
