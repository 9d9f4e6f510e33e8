// Each way of taking a digest on a GPU gives what the host computes from the same bytes.
#include <gtest/gtest.h>

#include <span>

#include "core/probe/driver/pointers.h"
#include "core/probe/verify/digest_task.h"
#include "tests/probe/gpu.h"
#include "tests/probe/samples.h"

namespace cuaudit::test {
namespace {

using probe::chunk_size;
using probe::Method;

constexpr Bytes mebibyte = Bytes{1} << 20U;

struct Way {
  const char* name;
  Memory memory;
  Method method;
  probe::Placement placement = probe::Placement::in_stream;

  friend std::ostream& operator<<(std::ostream& out, const Way& way) { return out << way.name; }
};

class DeviceDigest : public testing::TestWithParam<Way> {
 protected:
  void SetUp() override {
    gpu_ = open_gpu();
    if (gpu_ == nullptr) GTEST_SKIP() << "no usable GPU";
    scratch_ = probe::Scratch::current(true);
    ASSERT_NE(scratch_, nullptr);
    ASSERT_NE(scratch_->kernel(), nullptr) << "the digest kernel did not load";
    block_ = allocate();
    probe::memory_changed();
    check(gpu_->copy(raw(block_), raw(address_of(bytes().data())), bytes().size()));
  }

  // Several tasks are in flight at once, but fewer than the pools have blocks for.
  void expect_host_digests(std::span<const Layout> layouts) {
    const std::size_t in_flight = 64;
    while (!layouts.empty() && !HasFailure()) {
      const auto batch = layouts.first(std::min(in_flight, layouts.size()));
      expect_batch(batch);
      layouts = layouts.subspan(batch.size());
    }
  }

 private:
  static const std::vector<std::byte>& bytes() {
    static const std::vector<std::byte> all = random_bytes(64 * mebibyte);
    return all;
  }

  // A read-back has a largest size.
  static Method method_for(Bytes size) {
    const Method method = GetParam().method;
    return method == Method::read_back && size > probe::small_read_back ? Method::host_step : method;
  }

  [[nodiscard]] Address allocate() const {
    if (GetParam().memory == Memory::device) return device_block(*gpu_, bytes().size());
    void* pinned = nullptr;
    check(gpu_->allocate_pinned(&pinned, bytes().size()));
    return address_of(pinned);
  }

  void expect_batch(std::span<const Layout> layouts) {
    probe::ProbeStream stream{scratch_, nullptr, GetParam().placement};
    std::vector<probe::Task> tasks;
    for (const Layout& layout : layouts) {
      ASSERT_LE(layout.extent(), bytes().size()) << layout;
      Endpoint end = layout.in(block_);
      probe::examine(end);
      ASSERT_EQ(end.pointer.memory, GetParam().memory) << layout;
      tasks.push_back(probe::start_digest(method_for(layout.shape.bytes()), end, layout.shape, stream));
      ASSERT_NE(tasks.back(), nullptr) << layout;
      tasks.back()->release_memory(stream);
      ASSERT_TRUE(tasks.back()->fence(stream, false)) << layout;
    }
    check(gpu_->synchronize());
    for (std::size_t i = 0; i < layouts.size(); i++) {
      // The gate thread marks a host step as done just after it has let the stream go on.
      for (int look = 0; !tasks[i]->ready(); look++) ASSERT_LT(look, 1000000000) << layouts[i];
      ASSERT_FALSE(tasks[i]->abandoned()) << layouts[i];
      ASSERT_EQ(sums_of(tasks[i]->parts()), host_sums(bytes(), layouts[i])) << layouts[i];
    }
  }

  const Gpu* gpu_ = nullptr;
  std::shared_ptr<probe::Scratch> scratch_;
  Address block_{};
};

TEST_P(DeviceDigest, EveryShortLength) {
  std::vector<Layout> layouts;
  for (Bytes length = 1; length <= 4200; length++) layouts.push_back({{length}});
  expect_host_digests(layouts);
}

// These cross each part, the small read-back's limit, one block of threads and one staged.
TEST_P(DeviceDigest, LengthsAroundWholeChunks) {
  std::vector<Layout> layouts;
  for (const Bytes chunks : {2U, 3U, 7U, 8U, 9U, 16U, 17U, 63U, 64U, 65U, 128U, 511U, 512U, 513U, 1024U, 1537U}) {
    for (const Bytes extra : {0U, 15U, 16U, 17U, 32U}) layouts.push_back({{chunks * chunk_size - 16 + extra}});
  }
  expect_host_digests(layouts);
}

// Long enough for the pool to be still at work when the kernel takes a share, or when the stream is held.
TEST_P(DeviceDigest, ManyMebibytes) {
  expect_host_digests(std::vector<Layout>{{{64 * mebibyte}}, {{63 * mebibyte + 5}, 3}, {{17 * mebibyte - 1}, 16}});
}

TEST_P(DeviceDigest, EveryAlignment) {
  std::vector<Layout> layouts;
  for (Bytes offset = 0; offset <= 16; offset++) {
    for (const Bytes length : {1U, 15U, 16U, 17U, 4096U, 8193U, 65536U, 300001U}) layouts.push_back({{length}, offset});
  }
  expect_host_digests(layouts);
}

TEST_P(DeviceDigest, PitchesAndDepths) {
  std::mt19937_64 random(1);
  std::vector<Layout> layouts;
  for (int round = 0; round < 20; round++) {
    for (int i = 0; i < 5; i++) {
      layouts.push_back(random_layout(random, 20, 300, 4));
      layouts.push_back(random_layout(random, 700, 40, 1));
      layouts.push_back(random_layout(random, 5000, 8, 5));
    }
    layouts.push_back(random_layout(random, 9000, 250, 3));
  }
  expect_host_digests(layouts);
}

INSTANTIATE_TEST_SUITE_P(Ways, DeviceDigest,
                         testing::Values(Way{"kernel", Memory::device, Method::kernel},
                                         Way{"read_back", Memory::device, Method::read_back},
                                         Way{"staged", Memory::device, Method::host_step},
                                         Way{"kernel_aside", Memory::device, Method::kernel, probe::Placement::aside},
                                         Way{"pinned_kernel", Memory::pinned, Method::kernel},
                                         Way{"pinned_host_step", Memory::pinned, Method::host_step}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace cuaudit::test
