// From CUPTI's callbacks to the journal, over a fake driver.
#include "cupti/callbacks.h"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <fstream>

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

class DeepLog : public test::FakeProcess {
 protected:
  DeepLog() : FakeProcess({.log = "calls.jsonl", .deep = true}) {}

  [[nodiscard]] std::size_t logged(std::string_view api) const {
    std::ifstream events(std::filesystem::path(session_.writer.path()).replace_extension(journal::events_extension));
    std::size_t count = 0;
    for (std::string line; std::getline(events, line);) count += line.find(api) != std::string::npos ? 1 : 0;
    return count;
  }
};

TEST_F(DeepLog, LeavesOutOnlyTheSelectionOfTheDeviceThatIsCurrent) {
  call("cuCtxSynchronize", 0);
  call("cudaSetDevice_v3020", 0);
  EXPECT_EQ(logged("cudaSetDevice"), 0);
  call("cudaSetDevice_v3020", 1, Status::success,
       [&] { driver_.current_context = test::FakeDriver::context_on_next_gpu; });
  call("cudaSetDevice_v3020", 1);
  EXPECT_EQ(logged("cudaSetDevice"), 1);
  call("cudaSetDevice_v3020", 9, Status{101});
  EXPECT_EQ(logged("cudaSetDevice"), 2);
}

TEST(Adopt, LeavesOutFrequentQueriesAndUnknownNames) {
  EXPECT_FALSE(adopt(CUPTI_CB_DOMAIN_DRIVER_API, 1, "cuCtxGetCurrent"));
  EXPECT_FALSE(adopt(CUPTI_CB_DOMAIN_RUNTIME_API, 1, "cudaNovel_v99000"));
}

class DeferredCallbacks : public Callbacks {
 protected:
  // This uses up any sign that an earlier test has left.
  DeferredCallbacks() {
    enable_deferred_callbacks();
    defer_callbacks([] {});
  }

  // `make_call` is made inside a wrapped call, and then twice outside any.
  void expect_enabled_once_outside_wrappers(const std::function<void()>& make_call) {
    int enabled = 0;
    defer_callbacks([&] { enabled++; });
    allocate();
    const record::Runtime runtime;
    const auto nothing = [](decode::Request& /*request*/) {};
    recorder_.enter({Api::api_cudaDeviceSynchronize, false, CUAUDIT_RETURN_SLOT(), &runtime},
                    record::Decoding(nothing));
    make_call();
    recorder_.leave(CUAUDIT_RETURN_SLOT(), record::Decoding(nothing), 0);
    EXPECT_EQ(enabled, 0);
    make_call();
    make_call();
    EXPECT_EQ(enabled, 1);
  }
};

TEST_F(DeferredCallbacks, AreEnabledByARuntimeCallThatNoWrapperSaw) {
  expect_enabled_once_outside_wrappers([&] { call("cudaDeviceSynchronize_v3020", 0); });
}

TEST_F(DeferredCallbacks, AreEnabledByALaunchThatNoWrapperSaw) {
  expect_enabled_once_outside_wrappers([&] { call("cuLaunchKernel", std::array<void*, 11>{}); });
}

TEST_F(DeferredCallbacks, AreNotDeferredAfterAnEarlierSign) {
  enable_deferred_callbacks();
  bool enabled = false;
  defer_callbacks([&] { enabled = true; });
  EXPECT_TRUE(enabled);
}

TEST(DeferredCallbacksSign, IsALibraryThatCanGetPastTheWrappers) {
  EXPECT_TRUE(lets_calls_past_wrappers("libcuda.so.1", RTLD_NOW));
  EXPECT_TRUE(lets_calls_past_wrappers("/opt/cuda/lib64/libcudart.so.12", RTLD_LAZY));
  EXPECT_TRUE(lets_calls_past_wrappers("plugin.so", RTLD_NOW | RTLD_DEEPBIND));
  EXPECT_FALSE(lets_calls_past_wrappers("plugin.so", RTLD_NOW | RTLD_GLOBAL));
}

}  // namespace
}  // namespace cuaudit::cupti
