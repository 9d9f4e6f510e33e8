#include "core/probe/verify/digest_task.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>

#include "core/probe/digest/host_digest.h"
#include "core/probe/driver/pointers.h"
#include "core/probe/verify/host_tasks.h"
#include "core/probe/verify/pieces.h"

namespace cuaudit::probe {
namespace {

// A task whose end the GPU marks in a slot.
class Slotted : public DigestTask {
 public:
  explicit Slotted(std::shared_ptr<Scratch> scratch) : scratch_(std::move(scratch)) {}
  // Blocks that the GPU may yet write are never handed out again.
  ~Slotted() override {
    if (!queued_ || is_marked()) return;
    for (Block* block : {&slot_, &bytes_, &relay_}) static_cast<void>(block->release());
  }

  [[nodiscard]] bool ready() const final { return is_marked(); }

 protected:
  bool take_slot(const Driver& api) {
    slot_ = scratch_->slots.take(api);
    if (slot_ != nullptr) slot().done = 0;
    return slot_ != nullptr;
  }
  [[nodiscard]] Slot& slot() const { return *reinterpret_cast<Slot*>(slot_.get()); }

  std::shared_ptr<Scratch> scratch_;
  Block slot_;
  Block bytes_;
  Block relay_;
  bool queued_ = false;

 private:
  [[nodiscard]] bool is_marked() const { return __atomic_load_n(&slot().done, __ATOMIC_ACQUIRE) != 0; }
};

class ByKernel final : public Slotted {
 public:
  ByKernel(std::shared_ptr<Scratch> scratch, Chunks chunks) : Slotted(std::move(scratch)), chunks_(chunks) {}

  bool queue(const Driver& api, const Endpoint& end, const Shape& shape, CUstream stream) {
    constexpr std::uint64_t chunks_per_block = threads_per_block / lanes_per_chunk;
    constexpr std::uint64_t blocks_per_multiprocessor = 32;
    if (scratch_->kernel() == nullptr || !take_slot(api)) return false;
    const Bytes bytes = shape.bytes();
    const std::uint32_t index = scratch_->slots.index_of(slot_);
    DeviceJob job{
        .address = raw(end.pointer.memory == Memory::pinned ? locate(end.address).device_address : end.address),
        .bytes = bytes,
        .width = is_contiguous(end, shape) ? bytes : shape.width,
        .height = shape.height,
        .pitch = end.pitch,
        .slice = end.slice,
        .chunks = chunks_,
        .slots = scratch_->slots.device_address(slot_.get()) - index * sizeof(Slot),
        .slot = index};
    const auto blocks = static_cast<unsigned>(std::min((chunks_.count + chunks_per_block - 1) / chunks_per_block,
                                                       blocks_per_multiprocessor * scratch_->multiprocessors));
    void* argument = &job;
    queued_ = job.address != 0 && api.cuLaunchKernel(scratch_->kernel(), blocks, 1, 1, threads_per_block, 1, 1, 0,
                                                     stream, &argument, nullptr) == CUDA_SUCCESS;
    return queued_;
  }

  Parts parts() override { return slot().parts; }

 private:
  Chunks chunks_;
};

// A task that is marked by a write queued behind it, and hashed on the host when it is first asked for.
class Fenced : public Slotted {
 public:
  using Slotted::Slotted;

  bool fence(bool stream_idle) final {
    if (stream_idle) {
      __atomic_store_n(&slot().done, 1, __ATOMIC_RELEASE);
      return true;
    }
    const CUdeviceptr mark = scratch_->slots.device_address(reinterpret_cast<const std::byte*>(&slot().done));
    return driver()->cuStreamWriteValue32(stream_, mark, 1, 0) == CUDA_SUCCESS;
  }

  Parts parts() final {
    if (!parts_) parts_ = hash();
    return *parts_;
  }

 protected:
  [[nodiscard]] virtual Parts hash() const = 0;

  CUstream stream_ = nullptr;

 private:
  std::optional<Parts> parts_;
};

class ReadBack final : public Fenced {
 public:
  ReadBack(std::shared_ptr<Scratch> scratch, bool relayed, std::span<const std::byte> unlike = {})
      : Fenced(std::move(scratch)), relayed_(relayed), unlike_(unlike) {}

  bool queue(const Driver& api, const Endpoint& end, const Shape& shape, CUstream stream) {
    size_ = shape.bytes();
    if (size_ <= scratch_->small_blocks.block_size()) bytes_ = scratch_->small_blocks.take(api);
    if (bytes_ == nullptr && size_ <= small_read_back) bytes_ = scratch_->medium_blocks.take(api);
    if (bytes_ == nullptr && size_ <= whole_read_back) bytes_ = scratch_->large_blocks.take(api);
    stream_ = stream;
    if (bytes_ == nullptr || !take_slot(api)) return false;
    std::transform(unlike_.begin(), unlike_.end(), bytes_.get(), std::bit_not<>());
    if (relayed_) return queue_relay(api, end, shape);
    queued_ = queue_read(api, end, {{}, shape}, bytes_.get(), stream);
    return queued_;
  }

  [[nodiscard]] bool holds(std::span<const std::byte> bytes) const override {
    if (bytes.size() != size_ || size_ > chunk_size) return false;
    // memcmp reads a differing byte twice, and calls all equal if that one has arrived in between.
    std::array<std::byte, chunk_size> arrived;
    std::copy_n(bytes_.get(), size_, arrived.begin());
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return std::equal(bytes.begin(), bytes.end(), arrived.begin());
  }

 private:
  bool queue_relay(const Driver& api, const Endpoint& end, const Shape& shape) {
    relay_ = scratch_->relay_blocks.take();
    if (relay_ == nullptr) return false;
    std::byte* next = bytes_.get();
    for (const Piece& piece : cut_into_pieces(shape, relay_block_size)) {
      if (!queue_read(api, end, piece, relay_.get(), stream_, DeclaredKind::device)) return false;
      queued_ = true;
      if (!queue_read(api, {.address = address_of(relay_.get())}, {{}, {piece.shape.bytes()}}, next, stream_))
        return false;
      next += piece.shape.bytes();
    }
    return true;
  }

  [[nodiscard]] Parts hash() const override { return host_digest({.address = address_of(bytes_.get())}, {size_}); }

  bool relayed_;
  std::span<const std::byte> unlike_;
  Bytes size_ = 0;
};

class Afterwards final : public Fenced {
 public:
  using Fenced::Fenced;

  bool queue(const Driver& api, const Endpoint& end, const Shape& shape, CUstream stream) {
    end_ = end;
    shape_ = shape;
    stream_ = stream;
    queued_ = take_slot(api);
    return queued_;
  }

  [[nodiscard]] bool timely() const override { return false; }

 private:
  [[nodiscard]] Parts hash() const override { return digest_if_mapped(end_, shape_).value_or(Parts{}); }

  Endpoint end_;
  Shape shape_;
};

// Host functions in the stream feed the digester, either from pinned memory in place or from a staging buffer.
class ByHostFunctions final : public DigestTask, public std::enable_shared_from_this<ByHostFunctions> {
 public:
  ByHostFunctions(std::shared_ptr<Scratch> scratch, Bytes bytes)
      : scratch_(std::move(scratch)), digester_(bytes), missing_(bytes) {}

  bool queue(const Driver& api, const Endpoint& end, const Shape& shape, CUstream stream) {
    if (is_host(end.pointer.memory)) return queue_step(api, end, shape, stream);
    staging_ = scratch_->staging_buffer(api, stream);
    if (staging_ == nullptr) return false;
    const std::lock_guard guard(staging_->queueing);
    const std::vector<Piece> pieces = cut_into_pieces(shape, scratch_->large_blocks.block_size());
    return std::all_of(pieces.begin(), pieces.end(), [&](const Piece& piece) {
      std::byte* block = staging_->block.get();
      return queue_read(api, end, piece, block, stream) &&
             queue_step(api, {.address = address_of(block)}, {piece.shape.bytes()}, stream);
    });
  }

  [[nodiscard]] bool ready() const override { return missing_ == 0; }
  Parts parts() override { return digester_.finish(); }

 private:
  struct HostStep {
    std::shared_ptr<ByHostFunctions> task;
    Endpoint end;
    Shape shape;
  };

  bool queue_step(const Driver& api, const Endpoint& end, const Shape& shape, CUstream stream) {
    auto step = std::make_unique<HostStep>(HostStep{shared_from_this(), end, shape});
    if (api.cuLaunchHostFunc(stream, run_step, step.get()) != CUDA_SUCCESS) return false;
    static_cast<void>(step.release());
    return true;
  }

  static void run_step(void* data) noexcept {
    const std::unique_ptr<HostStep> step(static_cast<HostStep*>(data));
    try {
      step->task->digester_.add(step->end, step->shape);
      step->task->digester_.wait();
      step->task->missing_ -= step->shape.bytes();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the copy stays unfinished
    }
  }

  std::shared_ptr<Scratch> scratch_;
  std::shared_ptr<StagingBuffer> staging_;
  Digester digester_;
  std::atomic<Bytes> missing_;
};

template <class Kind>
std::shared_ptr<DigestTask> queued(std::shared_ptr<Kind> task, const Endpoint& end, const Shape& shape,
                                   CUstream stream) {
  const Driver* api = driver();
  return api != nullptr && task->queue(*api, end, shape, stream) ? std::move(task) : nullptr;
}

}  // namespace

std::shared_ptr<DigestTask> DigestTask::start_chunks(Chunks chunks, const Endpoint& end, const Shape& shape,
                                                     const std::shared_ptr<Scratch>& scratch, CUstream stream) {
  return queued(std::make_shared<ByKernel>(scratch, chunks), end, shape, stream);
}

std::shared_ptr<DigestTask> DigestTask::start_polled_readback(std::span<const std::byte> unlike, const Endpoint& end,
                                                              const std::shared_ptr<Scratch>& scratch,
                                                              CUstream stream) {
  return queued(std::make_shared<ReadBack>(scratch, false, unlike), end, {unlike.size()}, stream);
}

std::shared_ptr<DigestTask> DigestTask::start(Method method, const Endpoint& end, const Shape& shape,
                                              const std::shared_ptr<Scratch>& scratch, CUstream stream) {
  if (is_immediate(method)) return start_immediate(method, end, shape, scratch, stream);
  if (method == Method::kernel) return start_chunks({0, chunks_in(shape.bytes())}, end, shape, scratch, stream);
  if (method == Method::read_back || method == Method::relay)
    return queued(std::make_shared<ReadBack>(scratch, method == Method::relay), end, shape, stream);
  if (method == Method::afterwards) return queued(std::make_shared<Afterwards>(scratch), end, shape, stream);
  return queued(std::make_shared<ByHostFunctions>(scratch, shape.bytes()), end, shape, stream);
}

}  // namespace cuaudit::probe
