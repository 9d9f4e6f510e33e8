// Digests of ends that the copy engine brings to the host whole. They are hashed when they are first asked for.
#include <algorithm>
#include <functional>

#include "core/probe/digest/host_digest.h"
#include "core/probe/verify/pieces.h"
#include "core/probe/verify/slot_task.h"

namespace cuaudit::probe {
namespace {

class ReadBack final : public SlotTask {
 public:
  using SlotTask::SlotTask;

  bool queue(const Driver& api, const Endpoint& end, const Shape& shape, ProbeStream& stream) {
    size_ = shape.bytes();
    if (size_ <= scratch_->small_blocks.block_size()) bytes_ = scratch_->small_blocks.take(api);
    if (bytes_ == nullptr && size_ <= small_read_back) bytes_ = scratch_->medium_blocks.take(api);
    if (size_ > small_read_back && size_ <= staging_size) bytes_ = scratch_->large_block(api, false);
    if (bytes_ == nullptr || slot_ == nullptr) return false;
    stream.operations++;
    return queued_ = queue_read(api, end, {{}, shape}, bytes_.get(), stream.handle);
  }

  bool fence(ProbeStream& stream, bool stream_idle) override {
    if (!stream_idle) return queue_mark(*driver(), stream);
    __atomic_store_n(&slot().done, 1, __ATOMIC_RELEASE);
    return true;
  }

  Parts parts() override {
    if (!parts_) parts_ = host_digest({.address = address_of(bytes_.get())}, {size_});
    return *parts_;
  }

 private:
  Bytes size_ = 0;
  std::optional<Parts> parts_;
};

}  // namespace

Task start_read_back(const Endpoint& end, const Shape& shape, ProbeStream& stream) {
  const Driver* api = driver();
  if (api == nullptr) return nullptr;
  auto task = std::make_shared<ReadBack>(*api, stream.scratch);
  return task->queue(*api, end, shape, stream) ? task : nullptr;
}

}  // namespace cuaudit::probe
