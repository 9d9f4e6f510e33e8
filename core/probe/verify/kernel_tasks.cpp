// Digests that the kernel takes.
#include <algorithm>

#include "core/probe/digest/host_digest.h"
#include "core/probe/driver/pointers.h"
#include "core/probe/verify/slot_task.h"

namespace cuaudit::probe {
namespace {

class ByKernel final : public SlotTask {
 public:
  using SlotTask::SlotTask;

  // Its address is 0 if the task cannot run.
  [[nodiscard]] DeviceJob job_for(const Endpoint& end, const Shape& shape) const {
    if (slot_ == nullptr) return {};
    const Bytes bytes = shape.bytes();
    return {.address = raw(device_address_of(end)),
            .bytes = bytes,
            .width = is_contiguous(end, shape) ? bytes : shape.width,
            .height = shape.height,
            .pitch = end.pitch,
            .slice = end.slice,
            .slot = scratch_->slots.index_of(slot_)};
  }

  void mark_queued(std::shared_ptr<Gate> gate) {
    queued_ = true;
    gate_ = std::move(gate);
  }

  [[nodiscard]] bool ready() const override { return is_marked() || abandoned(); }
  [[nodiscard]] bool abandoned() const override { return gate_ != nullptr && gate_->is_abandoned(); }
  Parts parts() override { return slot().parts; }

 private:
  std::shared_ptr<Gate> gate_;
};

template <std::size_t count>
std::array<Task, count> start(const std::array<const Endpoint*, count>& ends, const Shape& shape, ProbeStream& stream) {
  constexpr std::uint64_t chunks_per_block = threads_per_block / lanes_per_chunk;
  constexpr std::uint64_t blocks_per_multiprocessor = 32;
  const Driver* api = driver();
  if (api == nullptr || stream.scratch->kernel() == nullptr) return {};
  DigestArguments arguments{};
  std::array<std::shared_ptr<ByKernel>, count> tasks;
  for (std::size_t i = 0; i < count; i++) {
    tasks[i] = std::make_shared<ByKernel>(*api, stream.scratch);
    arguments.jobs[i] = tasks[i]->job_for(*ends[i], shape);
    if (arguments.jobs[i].address == 0) return {};
  }
  const std::uint64_t chunks = chunks_in(shape.bytes());
  const auto blocks = static_cast<unsigned>(std::min((chunks + chunks_per_block - 1) / chunks_per_block,
                                                     blocks_per_multiprocessor * stream.scratch->multiprocessors));
  std::shared_ptr<Gate> gate;
  const Bytes reads = count * shape.bytes();
  const KernelLaunch kernel{stream.scratch->kernel(), blocks, count, threads_per_block, &arguments,
                            &arguments.signal,        reads};
  if (!stream.launch(*api, kernel, gate)) return {};
  std::array<Task, count> started;
  for (std::size_t i = 0; i < count; i++) {
    tasks[i]->mark_queued(gate);
    started[i] = std::move(tasks[i]);
  }
  return started;
}

}  // namespace

Task start_kernel(const Endpoint& end, const Shape& shape, ProbeStream& stream) {
  return start<1>({&end}, shape, stream)[0];
}

std::array<Task, 2> start_kernel_on_both(const Copy& copy, ProbeStream& stream) {
  return start<2>({&copy.from, &copy.to}, copy.shape, stream);
}

}  // namespace cuaudit::probe
