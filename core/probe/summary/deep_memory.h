// What --deep keeps on the GPU in one context, and how it prepares new buffers.
#pragma once

#include <atomic>
#include <mutex>

#include "core/probe/driver/driver.h"
#include "core/probe/summary/patterns.h"

namespace cuaudit::probe {

class Gate;
class Scratch;
struct ProbeStream;

class DeepMemory {
 public:
  // False if the GPU has no room for it, or the kernels are not loaded.
  bool prepare(const Driver& api, Scratch& scratch);

  // 0 until it is prepared.
  [[nodiscard]] CUdeviceptr accumulators() const { return accumulators_.load(std::memory_order_acquire); }

  // Notes in `allocation` which patterns the job gives it.
  [[nodiscard]] PoisonJob plan_poison(Allocate& allocation) const;

 private:
  std::once_flag once_;
  std::atomic<CUdeviceptr> accumulators_{0};
  // Small buffers follow one another, each behind the padding of the last. This one is made first, to guard the next.
  CUdeviceptr first_redzone_ = 0;
};

// Null if the kernel could not be queued. The stream's placement must be one that has a gate.
std::shared_ptr<Gate> queue_poison(const Driver& api, PoisonJob job, ProbeStream& stream);

// Managed memory gets no poison, which the host would read with nothing to notice it. The host writes its redzone.
void write_managed_redzone(Allocate& allocation);

// How much to add to an allocation of that size for its redzones; 0 if the GPU cannot spare it. `spent` is what the
// padding of the live buffers costs.
Bytes padding_for(const Driver& api, Bytes size, Bytes spent);

}  // namespace cuaudit::probe
