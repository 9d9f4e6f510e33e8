// A task whose end the GPU marks in a slot.
#pragma once

#include "core/probe/verify/digest_task.h"

namespace cuaudit::probe {

class SlotTask : public DigestTask {
 public:
  SlotTask(const Driver& api, std::shared_ptr<Scratch> scratch)
      : scratch_(std::move(scratch)), slot_(scratch_->slots.take(api)) {
    if (slot_ != nullptr) slot().done = 0;
  }

  // Blocks that the GPU may yet write are never handed out again.
  ~SlotTask() override {
    if (!queued_ || is_marked()) return;
    for (Block* block : {&slot_, &bytes_}) static_cast<void>(block->release());
  }

  [[nodiscard]] bool ready() const override { return is_marked(); }

 protected:
  [[nodiscard]] Slot& slot() const { return *reinterpret_cast<Slot*>(slot_.get()); }
  [[nodiscard]] bool is_marked() const { return __atomic_load_n(&slot().done, __ATOMIC_ACQUIRE) != 0; }

  // The stream marks the slot once it gets here.
  bool queue_mark(const Driver& api, ProbeStream& stream) {
    stream.operations++;
    const CUdeviceptr mark = scratch_->slots.device_address(reinterpret_cast<const std::byte*>(&slot().done));
    return api.cuStreamWriteValue32(stream.handle, mark, 1, 0) == CUDA_SUCCESS;
  }

  std::shared_ptr<Scratch> scratch_;
  Block slot_;  // null if none was left
  Block bytes_;
  bool queued_ = false;
};

}  // namespace cuaudit::probe
