// A fake process that launches, copies and waits on the model of a GPU. The parameter turns --deep on.
#pragma once

#include <numeric>

#include "tests/cupti/fake_process.h"

namespace cuaudit::test {

class GpuProcess : public FakeProcess, public testing::WithParamInterface<bool> {
 protected:
  GpuProcess() : FakeProcess({.deep = GetParam()}) {}
  ~GpuProcess() override { driver_.gpu.reset(); }

  void start_gpu(std::size_t queues = 8) { driver_.gpu = std::make_unique<FakeGpu>(queues); }

  CUstream new_stream() {
    CUstream stream = FakeDriver::new_stream();
    call("cuStreamCreate", std::pair(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
  }

  // With a stream it is stream-ordered.
  float* allocate(std::size_t bytes, const char* api = "cuMemAlloc_v2", CUmemorytype type = CU_MEMORYTYPE_DEVICE,
                  CUstream stream = nullptr) {
    void* pointer = nullptr;
    struct {
      void** result;
      std::size_t bytes;
      CUstream stream;
    } parameters{&pointer, bytes, stream};
    call(api, parameters, Status::success, [&] { pointer = driver_.allocate(allocated_ = parameters.bytes, type); });
    return static_cast<float*>(pointer);
  }
  float* pinned(std::size_t bytes) {
    float* data = allocate(bytes, "cuMemAllocHost_v2", CU_MEMORYTYPE_HOST);
    std::iota(data, data + bytes / sizeof(float), 1.0F);
    return data;
  }

  void launch(CUstream stream, float* data, FakeGpu::Step kernel, unsigned blocks = 1, bool overlaps_previous = false) {
    CUlaunchAttribute attribute{CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    attribute.value.programmaticStreamSerializationAllowed = overlaps_previous ? 1 : 0;
    const CUlaunchConfig configuration{blocks, 1, 1, 1024, 1, 1, 0, stream, &attribute, 1};
    void* argument = &data;
    const std::array<const void*, 4> parameters{&configuration, this, &argument, nullptr};
    call("cuLaunchKernelEx", parameters, Status::success, [&] {
      recorder_.launch_starts({FakeDriver::module});
      if (blocks > FakeDriver::multiprocessors) driver_.is_full = true;
      driver_.gpu->submit(stream, std::move(kernel));
    });
  }
  static FakeGpu::Step writes(float* data, std::size_t count) {
    return [=] { return std::iota(data, data + count, 1.0F), true; };
  }
  // It has every multiprocessor from its launch until `released` is set.
  void fill_gpu(std::atomic<bool>& released) {
    launch(
        new_stream(), nullptr, [&] { return released && !(driver_.is_full = false); }, 2 * FakeDriver::multiprocessors);
  }

  // `arrives` is false for a copy that is lost.
  void copy(CUstream stream, void* to, const void* from, std::size_t bytes, bool arrives = true,
            std::atomic<bool>* done = nullptr) {
    const struct {
      void* to;
      const void* from;
      std::size_t bytes;
      CUstream stream;
    } parameters{to, from, bytes, stream};
    call("cuMemcpyAsync", parameters, Status::success, [&] {
      driver_.gpu->submit(stream, [=] {
        std::memcpy(to, from, arrives ? bytes : 0);
        if (done != nullptr) *done = true;
        return true;
      });
    });
  }

  // False if the program hangs.
  bool synchronize(CUstream stream = nullptr) {
    bool ended = false;
    call(stream != nullptr ? "cuStreamSynchronize" : "cuCtxSynchronize", stream, Status::success,
         [&] { ended = driver_.gpu->wait(stream); });
    // The gate thread marks a host step as done just after it has let the stream go on.
    for (int look = 0; ended && stream == nullptr && !session_.pending.empty() && look < 5000; look++) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      session_.pending.collect_all();
    }
    return ended;
  }

  [[nodiscard]] std::uint64_t copies(Verdict verdict) const {
    std::uint64_t count = 0;
    for (const CopyStats& stats : journal().copies) count += stats.copies.at(raw(verdict));
    return count;
  }

  [[nodiscard]] std::uint64_t unchecked(Omission omission) const {
    std::uint64_t count = 0;
    for (const Unchecked& each : journal().unchecked) count += each.omission == omission ? each.count : 0;
    return count;
  }

  std::atomic<std::size_t> allocated_{0};  // by the latest allocation, padding included
};

}  // namespace cuaudit::test
