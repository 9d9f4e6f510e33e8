// What --deep keeps on the GPU in one context, and the filling of new buffers.
#pragma once

#include <atomic>
#include <mutex>

#include "core/probe/driver/driver.h"

namespace cuaudit::probe {

class Scratch;

class DeepMemory {
 public:
  // False if the GPU has no room for it, or the kernels are not loaded.
  bool prepare(const Driver& api, const Scratch& scratch);

  // 0 until it is prepared.
  [[nodiscard]] CUdeviceptr accumulators() const { return accumulators_.load(std::memory_order_acquire); }

  // Writes the patterns of a new buffer, and notes in `allocation` which it now has. `stream` is that of a
  // stream-ordered allocation. Any other may be used at once on any stream, so this waits for the patterns.
  void fill(const Driver& api, Scratch& scratch, Allocate& allocation, std::optional<CUstream> stream);

 private:
  bool wait_or_cancel(const Driver& api, std::uint32_t& cancelled);

  std::once_flag once_;
  std::atomic<CUdeviceptr> accumulators_{0};
  CUstream stream_ = nullptr;
  // Small buffers follow one another, each behind the padding of the last. This one is made first, to guard the next.
  CUdeviceptr first_guard_ = 0;
};

// How much to add to an allocation of that size for its guards; 0 if the GPU cannot spare it.
Bytes padding_for(const Driver& api, Bytes size);

}  // namespace cuaudit::probe
