// Uploads from one line return before their digests once the line has made many, and a run of them shares a launch.
#include "tests/cupti/gpu_process.h"

namespace cuaudit::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

class LateUploads : public GpuProcess {
 protected:
  static constexpr std::size_t bytes = 80'000;
  static constexpr int steps_to_learn = 40;

  LateUploads() {
    start_gpu();
    for (float*& buffer : buffers_) buffer = allocate(bytes);
    stream_ = new_stream();
  }

  // Each place that calls this is a site of its own. The data differs every time.
  [[gnu::noinline]] void upload(float* to, bool arrives = true) {
    host_.assign(bytes / sizeof(float), static_cast<float>(++uploads_));
    if (pointer_ != nullptr) std::memcpy(&host_[2000], static_cast<void*>(&pointer_), sizeof pointer_);
    const struct {
      void* to;
      const void* from;
      std::size_t size;
    } parameters{to, host_.data(), bytes};
    call("cuMemcpyHtoD_v2", parameters, Status::success, [&] {
      ASSERT_TRUE(driver_.gpu->wait());
      std::memcpy(to, host_.data(), arrives ? bytes : 0);
    });
  }

  // Runs `step` until its uploads are routine, and once more as the last. Returns cuaudit's launches in that one.
  int repeat(const std::function<void(bool is_last)>& step) {
    int launches = 0;
    for (int i = 0; i <= steps_to_learn; i++) {
      launches = driver_.own_launches;
      step(i == steps_to_learn);
    }
    return driver_.own_launches - launches;
  }

  // As at exit, where no more can be launched.
  void expect_all_verified() {
    ASSERT_TRUE(driver_.gpu->wait());
    session_.pending.collect_all();
    EXPECT_EQ(copies(Verdict::verified), uploads_);
    EXPECT_THAT(alarms(), IsEmpty());
  }

  std::array<float*, 3> buffers_{};
  CUstream stream_ = nullptr;
  std::vector<float> host_;
  float* pointer_ = nullptr;  // that uploads hold, 8,000 bytes from their start
  std::uint64_t uploads_ = 0;
};
INSTANTIATE_TEST_SUITE_P(ByDefault, LateUploads, testing::Values(false));

TEST_P(LateUploads, ARunSharesOneLaunchBeforeItsLastCallReturns) {
  const int launches = repeat([&](bool is_last) {
    upload(buffers_[0]);
    upload(buffers_[1]);
    upload(buffers_[2]);
    if (!is_last) launch(CU_STREAM_LEGACY, nullptr, [] { return true; });
  });
  EXPECT_EQ(launches, 1);
  expect_all_verified();
}

TEST_P(LateUploads, OneThatIsLostInARunIsFound) {
  repeat([&](bool is_last) {
    upload(buffers_[0], !is_last);
    upload(buffers_[1]);
    launch(CU_STREAM_LEGACY, buffers_[0], writes(buffers_[0], 25));
  });
  ASSERT_TRUE(synchronize());
  EXPECT_THAT(alarms(), ElementsAre(Field(&Finding::rule, Rule::corrupt_copy)));
  EXPECT_EQ(copies(Verdict::verified), uploads_ - 1);
}

TEST_P(LateUploads, AHeldDigestIsTakenBeforeTheNextUploadOverwritesIt) {
  repeat([&](bool is_last) {
    upload(buffers_[0]);
    upload(buffers_[is_last ? 0 : 1]);
    launch(CU_STREAM_LEGACY, buffers_[0], writes(buffers_[0], 25));
  });
  expect_all_verified();
}

TEST_P(LateUploads, AHeldDigestIsTakenBeforeAKernelOfAnyStream) {
  for (CUstream stream : {CU_STREAM_LEGACY, stream_}) {
    repeat([&](bool is_last) {
      upload(buffers_[0]);
      if (!is_last) upload(buffers_[1]);
      launch(is_last ? stream : CU_STREAM_LEGACY, buffers_[0], writes(buffers_[0], 25));
    });
    expect_all_verified();
  }
}

// Kokkos waits for the device after each upload.
TEST_P(LateUploads, TheyGoOnAfterCallsThatWaitedForThem) {
  const int launches = repeat([&](bool /*is_last*/) {
    upload(buffers_[0]);
    ASSERT_TRUE(synchronize());
    upload(buffers_[1]);
    launch(stream_, buffers_[1], writes(buffers_[1], 25));
    ASSERT_TRUE(synchronize());
    launch(stream_, nullptr, [] { return true; });
    ASSERT_TRUE(synchronize());
  });
  EXPECT_EQ(launches, 2) << "the destinations are not read before";
  expect_all_verified();
}

TEST_P(LateUploads, ALineThatHasUploadedAPointerIsStillSearchedInFull) {
  repeat([&](bool is_last) {
    pointer_ = buffers_[is_last ? 2 : 1];
    upload(buffers_[0]);
  });
  EXPECT_TRUE(session_.query(
      [&](const state::State& state) { return state.buffers.live_at(address_of(buffers_[2]))->escaped; }));
}

TEST_P(LateUploads, NoneIsHeldInALoopOfNothingElse) {
  const int launches = repeat([&](bool /*is_last*/) {
    upload(buffers_[0]);
    upload(buffers_[1]);
  });
  EXPECT_EQ(launches, 2);
  expect_all_verified();
}

}  // namespace
}  // namespace cuaudit::test
