// Kokkos's Views and NVTX's regions are buffers of their own.
#include "tests/deep/traced_simulation.h"

namespace cuaudit::test {
namespace {

using Says = Annotation::Says;

class Annotations : public TracedSimulation {
 protected:
  static constexpr int length = 256;
  static constexpr int header = 32;
  static constexpr Bytes size = length * sizeof(float);
  static constexpr SiteId named{7001}, other{7002};

  float* make_view() {
    auto* block = make<float>(header + length);
    feed(Annotation{Says::view, {address_of(block), size}, named});
    upload(block, header, 0.0F);
    return block + header;
  }

  float* carve(float* at, SiteId site) {
    feed(Annotation{Says::region, {address_of(at), size}, site});
    return at;
  }

  void write(float* data, int first, int end) {
    operation(
        "write", static_cast<unsigned>(end - first),
        [&](int i) { store(data + first + i, 1.5F + static_cast<float>(i)); }, data);
  }

  [[nodiscard]] facts::KernelOverrun overrun() const { return facts_of<facts::KernelOverrun>(Rule::kernel_overrun); }
};

TEST_F(Annotations, AViewIsItsElementsAlone) {
  float* view = make_view();
  write(view, 0, length);
  download(view, length);
  const state::Buffer& buffer = *state().buffers.live_at(address_of(view));
  EXPECT_EQ(std::tuple(buffer.range().size, buffer.mixed, buffer.element), std::tuple(size, false, Element::float32));
  call(Api::api_cudaFree, Release{.range = {address_of(view - header)}});
  EXPECT_TRUE(state().buffers.all().empty());
  EXPECT_EQ(std::tuple(alarms(), state().padding_cost, finding(Rule::leak).count), std::tuple("", 0, 0));
}

TEST_F(Annotations, AnIndexInFrontOfAViewIsAnOverrun) {
  write(make_view(), -1, length);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
  EXPECT_EQ(std::tuple(overrun().written.allocated, overrun().offset), std::tuple(named, -4));
}

TEST_F(Annotations, RunningIntoTheNextRegionNamesBoth) {
  float* arena = make<float>(std::size_t{4} * length, 0);
  carve(arena + length, other);
  write(carve(arena, named), 0, length + 1);
  EXPECT_EQ(alarms(), "warning[kernel-overrun]");
  EXPECT_EQ(std::tuple(overrun().written.allocated, overrun().written.buffer_size, overrun().neighbour),
            std::tuple(named, size, other));
}

TEST_F(Annotations, AnInstructionThatOnlyTouchesAGapBelongsToTheRegionBesideIt) {
  write(carve(make<float>(std::size_t{4} * length, 0), named), length, length + 1);
  EXPECT_EQ(alarms(), "error[kernel-overrun]");
}

TEST_F(Annotations, AResizeMovesTheEndAndAResetRemovesIt) {
  float* region = carve(make<float>(std::size_t{4} * length, 0), named);
  feed(Annotation{Says::resize, {address_of(region), 2 * size}});
  write(region, 0, 2 * length);
  feed(Annotation{Says::reset});
  write(region, 0, 3 * length);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Annotations, WhatIsNotRegisteredMayStillBeUsed) {
  float* arena = make<float>(std::size_t{4} * length, 0);
  carve(arena, named);
  write(arena + length, 0, 2 * length);
  upload(arena, std::size_t{4} * length, 1.0F);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Annotations, AReleasedRegionIsFreeUntilItIsRegisteredAgain) {
  float* region = carve(make<float>(std::size_t{4} * length, 0), named);
  const auto clear = [&](int i) { store(region + i, 0); };
  feed(Annotation{Says::release, {address_of(region)}, other});
  kernel(length, clear, carve(region, named));
  EXPECT_EQ(alarms(), "");
  feed(Annotation{Says::release, {address_of(region)}, other});
  kernel(length, clear, region);
  EXPECT_EQ(facts_of<facts::FreedArgument>(Rule::use_after_free).free.site, other);
}

TEST_F(Annotations, ANanIsPlacedInItsRegion) {
  float* region = carve(make<float>(std::size_t{4} * length, 0) + length, named);
  kernel(
      length, [&](int i) { store(region + i, i == 9 ? NAN : 1); }, region);
  download(region, length);
  const facts::Elements first = facts_of<facts::NotANumber>(Rule::not_a_number).first;
  EXPECT_EQ(std::tuple(first.allocated, first.offset, first.in_pool), std::tuple(named, 36, false));
}

}  // namespace
}  // namespace cuaudit::test
