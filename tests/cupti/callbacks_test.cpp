// From CUPTI's callbacks to the journal, over a fake driver.
#include "cupti/callbacks.h"

#include <gmock/gmock.h>

#include "cupti/deferred_callbacks.h"
#include "tests/cupti/fake_process.h"

namespace cuaudit::cupti {
namespace {

using testing::ElementsAre;

constexpr std::size_t size = 8192;

class Callbacks : public test::FakeProcess {
 protected:
  void* allocate() {
    void* pointer = driver_.allocate(size);
    call("cuMemAlloc_v2", std::pair(&pointer, size));
    return pointer;
  }

  // Only that many bytes arrive.
  void upload(std::size_t moved) {
    const struct {
      void* to;
      const void* from;
      std::size_t bytes;
      int kind;
    } copy{data_, host_.data(), size, 1};
    call("cudaMemcpy_v3020", copy, Status::success,
         [&] { call("cuMemcpyHtoD_v2", copy, Status::success, [&] { std::memcpy(data_, host_.data(), moved); }); });
  }

  void launch() {
    void* argument = &data_;
    const struct {
      void* function;
      Dim3 grid, block;
      void** arguments;
      std::size_t shared;
      void* stream;
    } outer{this, {}, {}, &argument};
    const struct {
      void* function;
      Dim3 grid, block;
      unsigned shared;
      void* stream;
      void** arguments;
      void** extra;
    } inner{this, {}, {}, 0, nullptr, &argument};
    call("cudaLaunchKernel_v7000", outer, Status::success, [&] { call("cuLaunchKernel", inner); });
  }

  [[nodiscard]] std::uint64_t copies(Verdict verdict) const { return journal().copies.at(0).copies.at(raw(verdict)); }

  std::vector<char> host_ = std::vector<char>(size, 'x');
  void* data_ = allocate();
};

auto has_rule(Rule rule) { return testing::Field(&Finding::rule, rule); }

TEST_F(Callbacks, ACopyIsCountedOnceAndVerified) {
  upload(size);
  EXPECT_EQ(journal().totals.calls, 2U);
  EXPECT_EQ(copies(Verdict::verified), 1U);
  EXPECT_THAT(alarms(), ElementsAre());
}

TEST_F(Callbacks, ACopyThatMovesNothingIsFound) {
  upload(0);
  EXPECT_THAT(alarms(), ElementsAre(has_rule(Rule::noop_copy)));
}

TEST_F(Callbacks, ACopyThatStopsEarlyIsFoundToTheByte) {
  upload(5000);
  ASSERT_THAT(alarms(), ElementsAre(has_rule(Rule::corrupt_copy)));
  EXPECT_EQ(std::get<facts::CopyCorrupted>(alarms()[0].facts).first_bad, (Range{Address{5000}, 1}));
}

TEST_F(Callbacks, AFaultIsPinnedToTheLaunchWhoseBreadcrumbIsMissing) {
  driver_.paused = true;
  for (int i = 0; i < 10; i++) launch();
  driver_.run(6);
  call("cudaDeviceSynchronize_v3020", 0, Status::illegal_address);
  ASSERT_THAT(alarms(), ElementsAre(has_rule(Rule::kernel_fault)));
  const auto fault = std::get<facts::KernelFault>(alarms()[0].facts);
  EXPECT_TRUE(fault.certain());
  EXPECT_EQ(fault.suspects.at(0).kernel, "scale(float*)");
  EXPECT_EQ(fault.suspects.at(0).number, 7U);
}

TEST_F(Callbacks, AKernelThatDoesNotEndIsListed) {
  driver_.paused = true;
  launch();
  record::StallMonitor monitor(session_);
  monitor.check();
  monitor.check();
  EXPECT_EQ(journal().running.count, 1U);
}

TEST_F(Callbacks, ACallWithNoDecoderFailsUnderItsOwnName) {
  call("cudaMemPrefetchAsync_v8000", 0, Status::invalid_value, [&] {
    call("cuMemPrefetchAsync", 0, Status::invalid_value);
    call("cuStreamSynchronize", nullptr, Status::invalid_value);
  });
  ASSERT_THAT(alarms(), ElementsAre(has_rule(Rule::unchecked_error)));
  EXPECT_EQ(alarms()[0].failure.value_or(Failure{}).api, "cudaMemPrefetchAsync");
}

TEST_F(Callbacks, WhatACallWithNoDecoderHasTheDriverDoIsRecorded) {
  call("cudaMemPrefetchAsync_v8000", 0, Status::success, [&] { allocate(); });
  EXPECT_EQ(journal().totals.allocations, 2U);
}

TEST_F(Callbacks, ResettingAPrimaryContextGivesUpItsCopies) {
  driver_.paused = true;
  const struct {
    void* to;
    void* from;
    std::size_t bytes;
    void* stream;
  } copy{allocate(), data_, size};
  call("cuMemcpyDtoDAsync_v2", copy);
  ASSERT_FALSE(session_.pending.empty());
  call("cuDevicePrimaryCtxReset_v2", 1);
  EXPECT_FALSE(session_.pending.empty());
  call("cuDevicePrimaryCtxReset_v2", 0);
  EXPECT_TRUE(session_.pending.empty());
  EXPECT_EQ(copies(Verdict::unfinished), 1U);
}

TEST(Adopt, LeavesOutFrequentQueriesAndUnknownNames) {
  EXPECT_FALSE(adopt(CUPTI_CB_DOMAIN_DRIVER_API, 1, "cuCtxGetCurrent"));
  EXPECT_FALSE(adopt(CUPTI_CB_DOMAIN_RUNTIME_API, 1, "cudaNovel_v99000"));
}

TEST_F(Callbacks, DeferredOnesAreEnabledOnceByARuntimeCallThatNoWrapperSaw) {
  int enabled = 0;
  defer_callbacks([&] { enabled++; });
  allocate();
  const record::Runtime runtime;
  const auto nothing = [](decode::Request& /*request*/) {};
  recorder_.enter({Api::api_cudaDeviceSynchronize, false, CUAUDIT_RETURN_SLOT(), &runtime}, record::Decoding(nothing));
  call("cudaDeviceSynchronize_v3020", 0);
  recorder_.leave(CUAUDIT_RETURN_SLOT(), record::Decoding(nothing), 0);
  EXPECT_EQ(enabled, 0);
  call("cudaDeviceSynchronize_v3020", 0);
  call("cudaDeviceSynchronize_v3020", 0);
  EXPECT_EQ(enabled, 1);
}

}  // namespace
}  // namespace cuaudit::cupti
