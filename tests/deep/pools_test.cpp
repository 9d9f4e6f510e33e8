#include <climits>

#include "tests/deep/traced_simulation.h"

namespace cuaudit::test {
namespace {

class Pools : public TracedSimulation {
 protected:
  static constexpr int length = 256;
  static constexpr std::string_view on_floats = "void at::native::elementwise_kernel<{lambda(float)#1}>(int)";

  template <class Function>
  SiteId map(float* to, const float* from, const Function& function) {
    return operation(
        on_floats, length, [&](int i) { store(to + i, function(load(from + i), i)); }, to, from);
  }

  static float spoil(float value, int index) { return index == 70 ? std::sqrt(-value) : value; }
  static float add_one(float value, int /*index*/) { return value + 1; }
  static float clean(float value, int /*index*/) { return std::isnan(value) ? 0 : value; }

  [[nodiscard]] facts::NotANumber found() const { return facts_of<facts::NotANumber>(Rule::not_a_number); }

  float* a = make<float>(std::size_t{8} * length, 4);
  float* b = a + length;
  float* c = b + length;
  float* d = c + length;
};

TEST_F(Pools, TheOperationThatFirstMadeANanIsNamed) {
  map(b, a, add_one);
  const SiteId site = map(c, b, spoil);
  map(d, c, add_one);
  map(d, d, [](float value, int index) { return index > 70 ? NAN : value; });
  copy(a, d, length);
  download(a + 70, 1);
  EXPECT_EQ(alarms(), "warning[not-a-number]");
  EXPECT_EQ(std::tuple(found().launch.site, found().first.offset, found().first.count), std::tuple(site, 280, 1));
}

TEST_F(Pools, ANanKeepsItsOriginThroughAnOutputOfUnknownType) {
  map(b, a, add_one);
  const SiteId site = map(c, b, spoil);
  auto* narrow = reinterpret_cast<std::uint16_t*>(d);
  operation(
      "narrow", length, [&](int i) { store(narrow + i, std::isnan(load(c + i)) ? 0x7FFF : 0); }, narrow, c);
  operation(
      on_floats, length, [&](int i) { store(a + i, load(narrow + i) != 0 ? NAN : 0); }, a, narrow);
  download(a, length);
  EXPECT_EQ(std::tuple(alarms(), found().launch.site), std::tuple("warning[not-a-number]", site));
}

TEST_F(Pools, AnOutputOfNothingButNansIsKnownToHoldDoubles) {
  auto* roots = make<double>(length);
  const SiteId site = operation(
      "roots", length, [&](int i) { store(roots + i, std::sqrt(-1.0 - i)); }, roots);
  download(roots, length);
  EXPECT_EQ(found().launch.site, site);
}

TEST_F(Pools, ALibrarysWorkspaceIsReadOnlyNowAndThen) {
  feed(Conditions{.sees_driver = true, .deep = true, .traces = true});
  const Argument workspace{.passing = Passing::member, .value = raw(address_of(make<char>(4096)))};
  const Launch launch{.kernel = "gemm",
                      .arguments_known = true,
                      .arguments = {workspace, pointer_to(make<float>(length, 1))},
                      .in_library = true};
  std::array<int, 2> reads{};
  for (int i = 0; i < 64; i++) {
    run(Api::api_cudaLaunchKernel, launch, [&] {
      for (const std::size_t scan : {0U, 1U}) reads.at(scan) += now.scans.at(scan).read_after ? 1 : 0;
    });
  }
  EXPECT_EQ(reads, (std::array{17, 64}));
}

TEST_F(Pools, ANewBufferTakesItsTypeFromALikeLaunch) {
  launch_site = SiteId{900};
  auto* fresh = make<float>(length);
  for (int i = 0; i < 20; i++) map(b, a, add_one);
  upload(fresh, length, 0.0F);
  map(fresh, b, spoil);
  download(fresh, length);
  EXPECT_EQ(std::tuple(alarms(), found().traced), std::tuple("warning[not-a-number]", false));
}

TEST_F(Pools, AnInputOfUnknownTypeLeavesDoubt) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(make<int>(length, 0));
  operation(
      on_floats, length, [&](int i) { store(b + i, spoil(1.0F + static_cast<float>(load(bytes + i)), i)); }, b, bytes);
  download(b, length);
  EXPECT_TRUE(found().nans_nearby);
}

TEST_F(Pools, ABlockThatIsAWholeBufferIsFollowedToo) {
  auto* own = make<float>(length);
  auto* other = make<float>(length);
  const SiteId site = map(own, b, spoil);
  map(other, own, add_one);
  download(other, length);
  EXPECT_EQ(found().launch.site, site);
}

TEST_F(Pools, NansPassToAndFromAKernelWithTypes) {
  auto* typed = make<float>(length, 0);
  const SiteId site = map(c, b, spoil);
  kernel(
      length, [&](int i) { store(typed + i, load(c + i) + 1); }, typed, as_input(c));
  map(d, typed, add_one);
  download(d, length);
  EXPECT_EQ(found().launch.site, site);
}

TEST_F(Pools, NansThatAreMaskedAreNoFaultThoughTheyLieBesideTheResult) {
  map(d, b, spoil);
  map(c, d, clean);
  download(c, length);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Pools, OldNansInALaterBlockAreNotTakenForTheInput) {
  map(d, b, spoil);
  const SiteId site = map(b, c, spoil);
  download(b, length);
  EXPECT_EQ(found().launch.site, site);
}

TEST_F(Pools, AFreedBlocksNansAreNotInheritedByItsNextUse) {
  map(c, b, spoil);
  const SiteId site = map(c, b, [](float value, int index) { return index == 200 ? std::sqrt(-value) : value; });
  download(c, length);
  EXPECT_EQ(std::tuple(found().launch.site, found().first.offset), std::tuple(site, 800));
}

TEST_F(Pools, UploadedNansAreNoFault) {
  for (const float nan : {NAN, -NAN, on_gpu(NAN)}) {
    upload(b, length, nan);
    map(c, b, add_one);
    download(c, length);
    map(c, a, add_one);
  }
  EXPECT_EQ(alarms(), "");
}

TEST_F(Pools, ABfloatNanIsNotBlamedOnTheKernelThatWidensIt) {
  auto* narrow = reinterpret_cast<std::uint16_t*>(b);
  const auto make_narrow = [&](int i) {
    store(narrow + i, static_cast<std::uint16_t>(i == 5 ? 0x7FFF : 0x3F80 + 2 * i));
  };
  const SiteId site = operation("each<lambda>", length, make_narrow, narrow);
  operation(
      "widen", length, [&](int i) { store(c + i, std::bit_cast<float>(load(narrow + i) << 16)); }, narrow, c);
  download(c, length);
  EXPECT_EQ(alarms(), "warning[not-a-number]");
  EXPECT_EQ(std::tuple(found().launch.site, found().first.element), std::tuple(site, Element::bfloat16));
}

TEST_F(Pools, ALambdasDoublesAreKnownByTheirValues) {
  auto* own = make<double>(length);
  const auto root = [&](int i) {
    store(own + i, i < 5 ? std::bit_cast<double>(0xFFF8000000000000) : std::sqrt(i - 5.0));
  };
  const SiteId site = operation("each<lambda>", length, root, own);
  download(own, length);
  EXPECT_EQ(std::tuple(found().launch.site, found().first.element), std::tuple(site, Element::float64));
  EXPECT_EQ(record().totals.untyped_buffers, 0);
}

TEST_F(Pools, AnOutputOfNothingButNansNeedsItsTypeToBeGiven) {
  const auto spoil_all = [&] {
    auto* own = make<float>(length);
    operation(
        "each<lambda>", length, [&](int i) { store(own + i, NAN); }, own);
    download(own, length);
  };
  spoil_all();
  EXPECT_EQ(std::tuple(alarms(), record().totals.untyped_buffers), std::tuple("", 1));
  feed(Conditions{.sees_driver = true, .deep = true, .traces = true, .assumed_type = Element::float32});
  spoil_all();
  EXPECT_EQ(std::tuple(alarms(), record().totals.untyped_buffers), std::tuple("warning[not-a-number]", 1));
}

TEST_F(Pools, NansAreFollowedThroughALibraryKernelThatCannotBeTraced) {
  const SiteId site = map(b, a, spoil);
  Simulation::operation(
      "gemm", length, [&](int i) { c[i] = on_gpu(b[70] * a[i]); }, c, b, a);
  map(d, c, add_one);
  download(d, length);
  EXPECT_EQ(std::tuple(alarms(), found().launch.site), std::tuple("warning[not-a-number]", site));
}

TEST_F(Pools, ANanLateInALoopIsBlamedOnItsOwnLaunch) {
  for (int step = 1; step <= 40; step++) {
    launch_site = SiteId{900};
    map(b, a, step == 27 ? spoil : add_one);
    launch_site = SiteId{901};
    map(a, b, add_one);
  }
  download(a, length);
  EXPECT_EQ(std::tuple(found().launch.site, found().launch.number), std::tuple(SiteId{900}, 53));
}

TEST_F(Pools, TheLargestIntegerIsNoNan) {
  auto* limits = reinterpret_cast<int*>(c);
  for (const char* name : {"void at::native::fill<int>(int)", "shortest_paths<float>(Graph<float>)"}) {
    upload(limits, length, 0);
    operation(
        name, length, [&](int i) { store(limits + i, INT_MAX); }, limits, b);
    download(limits, length);
  }
  EXPECT_EQ(alarms(), "");
}

}  // namespace
}  // namespace cuaudit::test
