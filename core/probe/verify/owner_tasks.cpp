// Digests that the kernel takes in another context, behind a gate in this one's stream.
#include "core/probe/driver/pointers.h"
#include "core/probe/verify/methods.h"
#include "core/probe/verify/slot_task.h"

namespace cuaudit::probe {
namespace {

// The gate lies in the owner's memory, so that context must last until the stream has passed it. This task's own slot
// shows when it has.
class InOwner final : public SlotTask {
 public:
  using SlotTask::SlotTask;

  bool queue(const Driver& api, const Endpoint& end, const Shape& shape, ProbeStream& stream,
             const std::shared_ptr<Scratch>& owner) {
    if (slot_ == nullptr || !scratch_->slots.is_at_host_address() || !owner->slots.is_at_host_address()) return false;
    stream.leave_copy_engine(api);
    ProbeStream gated{
        .scratch = owner, .handle = stream.handle, .placement = placement_for(false, *owner), .of_other_context = true};
    digest_ = start_kernel(end, shape, gated);
    stream.operations += gated.operations;
    return queued_ = digest_ != nullptr && queue_mark(api, stream);
  }

  [[nodiscard]] bool abandoned() const override { return digest_->abandoned(); }
  Parts parts() override { return digest_->parts(); }

 private:
  Task digest_;
};

}  // namespace

std::shared_ptr<Scratch> scratch_of_owner(const Endpoint& end, const Shape& shape, const Scratch& current, bool idle) {
  if (end.pointer.memory != Memory::device) return nullptr;
  const Handle context = locate(end.address).context;
  if (context == Handle{} || context == current.home.context) return nullptr;
  const InContext in_owner(*driver(), context);
  auto owner = in_owner ? Scratch::current(idle) : nullptr;
  return owner != nullptr && owner->kernel() != nullptr && kernel_can_read(end, shape, *owner) ? owner : nullptr;
}

Task start_in_owner(const Endpoint& end, const Shape& shape, ProbeStream& stream) {
  const auto owner = scratch_of_owner(end, shape, *stream.scratch, false);
  if (owner == nullptr) return nullptr;
  auto task = std::make_shared<InOwner>(*driver(), stream.scratch);
  return task->queue(*driver(), end, shape, stream, owner) ? task : nullptr;
}

}  // namespace cuaudit::probe
