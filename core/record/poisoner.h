// Follows the kernels that poison new buffers, so that an allocation need not wait for the GPU.
#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "core/probe/summary/patterns.h"
#include "core/probe/verify/probe_stream.h"

namespace cuaudit::record {

class Poisoner {
 public:
  // `lost` is called for each buffer whose kernel did not run in time.
  explicit Poisoner(std::function<void(Address)> lost) : lost_(std::move(lost)) {}

  void queue(const probe::PoisonJob& job, probe::ProbeStream& stream);
  void give_up(const probe::PoisonJob& job) { lost_(Address{job.begin}); }

  // Waits for the kernels that no stream waits for. It must come before any work that could use a new buffer.
  void await();
  // Reports the kernels that have been abandoned. It must come before any summary is judged.
  void collect();

 private:
  struct Queued {
    Address buffer;
    std::shared_ptr<probe::Gate> gate;
  };

  std::function<void(Address)> lost_;
  std::mutex lock_;
  std::vector<Queued> queued_;
  std::vector<std::shared_ptr<probe::Gate>> to_await_;
  std::atomic<bool> has_any_to_await_{false};
};

}  // namespace cuaudit::record
