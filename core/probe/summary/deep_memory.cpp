#include "core/probe/summary/deep_memory.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/probe/driver/headroom.h"
#include "core/probe/summary/tally.h"
#include "core/probe/verify/scratch.h"

namespace cuaudit::probe {

bool DeepMemory::prepare(const Driver& api, const Scratch& scratch) {
  if (accumulators() != 0) return true;
  if (scratch.kernel() == nullptr || !has_headroom(api)) return false;
  std::call_once(once_, [&] {
    const RelaxedCapture relaxed(api);
    constexpr int highest_priority = -100;
    const std::size_t size = scratch.tallies.size();
    CUdeviceptr memory = 0;
    if (api.cuStreamCreateWithPriority(&stream_, CU_STREAM_NON_BLOCKING, highest_priority) == CUDA_SUCCESS &&
        api.cuMemAlloc(&memory, size) == CUDA_SUCCESS &&
        api.cuMemAlloc(&first_guard_, front_guard_size) == CUDA_SUCCESS &&
        api.cuMemsetD32Async(memory, 0, size / sizeof(std::uint32_t), stream_) == CUDA_SUCCESS &&
        api.cuStreamSynchronize(stream_) == CUDA_SUCCESS) {
      accumulators_.store(memory, std::memory_order_release);
    }
  });
  return accumulators() != 0;
}

// A kernel that fills the GPU and waits for the host would keep the fill from ever running.
bool DeepMemory::wait_or_cancel(const Driver& api, std::uint32_t& cancelled) {
  constexpr std::chrono::seconds patience(2);
  constexpr std::chrono::milliseconds longest_block(200);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  CUresult status = CUDA_SUCCESS;
  while ((status = api.cuStreamQuery(stream_)) == CUDA_ERROR_NOT_READY && std::chrono::steady_clock::now() < deadline)
    std::this_thread::yield();
  if (status != CUDA_ERROR_NOT_READY) return status == CUDA_SUCCESS;
  __atomic_store_n(&cancelled, 1, __ATOMIC_SEQ_CST);
  std::this_thread::sleep_for(longest_block);
  return false;
}

void DeepMemory::fill(const Driver& api, Scratch& scratch, Allocate& allocation, std::optional<CUstream> stream) {
  const std::uint64_t begin = raw(allocation.range.begin);
  const std::uint64_t end = raw(allocation.range.end());
  // The host would read the fill in managed memory with nothing to notice it.
  const bool contents = allocation.kind != AllocationKind::managed;
  const bool in_front = allocation.padding != 0 && begin == first_guard_ + front_guard_size;
  FillJob job{.first = contents ? begin - (in_front ? front_guard_size : 0) : end - end % unit_size,
              .last = (end + allocation.padding) / unit_size * unit_size,
              .begin = begin,
              .end = end};
  Block flag = stream ? Block() : scratch.slots.take(api);
  if (job.first >= job.last || (!stream && flag == nullptr)) return;
  auto* cancelled = reinterpret_cast<std::uint32_t*>(flag.get());
  if (!stream) {
    *cancelled = 0;
    job.cancelled = scratch.slots.device_address(flag.get());
  }
  const auto blocks = static_cast<unsigned>(std::min<std::uint64_t>(
      (job.last - job.first) / (4 * summary_threads * unit_size) + 1, std::uint64_t{8} * scratch.multiprocessors));
  const RelaxedCapture relaxed(api);
  void* argument = &job;
  if (api.cuLaunchKernel(scratch.fill_kernel(), blocks, 1, 1, summary_threads, 1, 1, 0, stream.value_or(stream_),
                         &argument, nullptr) != CUDA_SUCCESS) {
    return;
  }
  if (!stream && !wait_or_cancel(api, *cancelled)) return static_cast<void>(flag.release());
  allocation.filled = contents;
  allocation.guarded = allocation.padding != 0;
  allocation.guarded_in_front = in_front && contents;
}

Bytes padding_for(const Driver& api, Bytes size) {
  constexpr Bytes alignment = 512;
  constexpr Bytes least = 2048;
  if (size == 0 || !has_headroom(api, size)) return 0;
  return least + (alignment - (size + least) % alignment) % alignment;
}

}  // namespace cuaudit::probe
