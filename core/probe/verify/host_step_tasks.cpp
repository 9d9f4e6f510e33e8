// Digests that the gate thread takes in stream order: of pinned memory in place, or of a staging buffer piece by piece.
#include <algorithm>
#include <utility>

#include "core/probe/digest/host_digest.h"
#include "core/probe/verify/digest_task.h"
#include "core/probe/verify/pieces.h"

namespace cuaudit::probe {
namespace {

// What the steps use, which may outlast the task.
struct Progress {
  explicit Progress(Bytes bytes) : digester(bytes) {}

  Digester digester;
  std::shared_ptr<StagingBuffer> staging;
};

class ByHostSteps final : public DigestTask {
 public:
  explicit ByHostSteps(Bytes bytes) : progress_(std::make_shared<Progress>(bytes)) {}

  bool queue(const Driver& api, const Endpoint& end, const Shape& shape, ProbeStream& stream) {
    if (is_host(end.pointer.memory)) return queue_step(api, end, shape, stream);
    progress_->staging = stream.scratch->staging_buffer(api, stream.handle);
    if (progress_->staging == nullptr) return false;
    const std::lock_guard guard(progress_->staging->queueing);
    std::byte* block = progress_->staging->block.get();
    return std::ranges::all_of(cut_into_pieces(shape, staging_size), [&](const Piece& piece) {
      stream.operations++;
      const bool queued = queue_read(api, end, piece, block, stream.handle) &&
                          queue_step(api, {.address = address_of(block)}, {piece.shape.bytes()}, stream);
      release_memory(stream);
      return queued;
    });
  }

  // So a pinned source is hashed while the copy reads it too.
  void release_memory(ProbeStream& stream) override {
    if (std::exchange(needs_hold_, false)) stream.hold_for(*driver(), *gates_.back());
  }

  [[nodiscard]] bool ready() const override { return gates_.back()->is_done(); }
  [[nodiscard]] bool abandoned() const override { return std::ranges::any_of(gates_, &Gate::is_abandoned); }
  Parts parts() override { return progress_->digester.finish(); }

 private:
  bool queue_step(const Driver& api, const Endpoint& end, const Shape& shape, ProbeStream& stream) {
    gates_.push_back(stream.queue_host_step(api, [progress = progress_, end, shape, started = false]() mutable {
      if (!std::exchange(started, true)) progress->digester.add(end, shape);
      return progress->digester.help();
    }));
    return needs_hold_ = gates_.back() != nullptr;
  }

  bool needs_hold_ = false;
  std::shared_ptr<Progress> progress_;
  std::vector<std::shared_ptr<Gate>> gates_;
};

}  // namespace

Task start_host_steps(const Endpoint& end, const Shape& shape, ProbeStream& stream) {
  const Driver* api = driver();
  auto task = std::make_shared<ByHostSteps>(shape.bytes());
  return api != nullptr && task->queue(*api, end, shape, stream) ? task : nullptr;
}

}  // namespace cuaudit::probe
