// Digests of host memory that begin at once, on the pool.
#include "core/probe/verify/digest_task.h"

#include <chrono>

#include "core/probe/digest/host_digest.h"

namespace cuaudit::probe {
namespace {

class ByPool : public DigestTask {
 public:
  ByPool(const Endpoint& end, const Shape& shape) : digester_(shape.bytes()) { digester_.add(end, shape); }

  void release_memory(ProbeStream& /*stream*/) override { digester_.wait(); }
  [[nodiscard]] bool ready() const final { return true; }
  Parts parts() final { return digester_.finish(); }

 protected:
  Digester digester_;
};

// The bus is idle once the copy has ended, and hosts differ widely in how fast they hash. So this thread feeds the
// kernel one share after another for as long as the pool leaves any.
class ByPoolAndKernel final : public ByPool {
 public:
  ByPoolAndKernel(const Endpoint& end, const Shape& shape) : ByPool(end, shape), end_(end), shape_(shape) {}

  void release_memory(ProbeStream& stream) override {
    Chunks share = digester_.withdraw_share();
    while (share.count != 0 && hash_share(share, stream)) share = digester_.withdraw_share();
    ByPool::release_memory(stream);
  }

 private:
  // False if the kernel was slower than one processor would have been, as when another process has the GPU.
  bool hash_share(Chunks share, ProbeStream stream) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point late = Clock::now() + std::chrono::microseconds(100 + share.count);
    const Task task = start_kernel(share, end_, shape_, stream);
    while (task != nullptr && Clock::now() < late + std::chrono::milliseconds(50)) {
      if (!task->ready()) continue;
      digester_.add_sums(task->parts());
      return Clock::now() < late;
    }
    digester_.add_chunks(as_pointer<const std::byte*>(end_.address + share.first * chunk_size), share);
    return false;
  }

  Endpoint end_;
  Shape shape_;
};

// The stream waits behind the copy until the pool has read the source. So nothing can tell the program that the copy
// has ended, and that it may change the source, before then.
class InBackground final : public DigestTask {
 public:
  InBackground(const Endpoint& end, Bytes bytes, std::shared_ptr<Scratch> scratch, Block slot)
      : scratch_(std::move(scratch)), slot_(std::move(slot)), open_(gate() + 1), digester_(bytes) {
    if (!digester_.add({as_pointer<const std::byte*>(end.address), bytes}, [this] { open_gate(); })) open_gate();
  }

  void release_memory(ProbeStream& stream) override {
    stream.operations++;
    const CUdeviceptr word = scratch_->slots.device_address(reinterpret_cast<const std::byte*>(&gate()));
    if (!ready() && driver()->cuStreamWaitValue32(stream.handle, word, open_, CU_STREAM_WAIT_VALUE_GEQ) != CUDA_SUCCESS)
      digester_.wait();
  }
  [[nodiscard]] bool ready() const override { return __atomic_load_n(&gate(), __ATOMIC_ACQUIRE) == open_; }
  Parts parts() override { return digester_.finish(); }

 private:
  [[nodiscard]] std::uint32_t& gate() const { return reinterpret_cast<Slot*>(slot_.get())->gate; }
  void open_gate() { __atomic_store_n(&gate(), open_, __ATOMIC_RELEASE); }

  std::shared_ptr<Scratch> scratch_;
  Block slot_;

  std::uint32_t open_;
  Digester digester_;  // last, so that the pool is done before the slot is given back
};

}  // namespace

Task start_immediate(Method method, const Endpoint& end, const Shape& shape, ProbeStream& stream) {
  const std::shared_ptr<Scratch>& scratch = stream.scratch;
  const Driver* api = method != Method::now && is_contiguous(end, shape) ? driver() : nullptr;
  if (api != nullptr && method == Method::shared && scratch->kernel() != nullptr)
    return std::make_shared<ByPoolAndKernel>(end, shape);
  if (api != nullptr && method == Method::background && platform::has_workers()) {
    if (Block slot = scratch->slots.take(*api))
      return std::make_shared<InBackground>(end, shape.bytes(), scratch, std::move(slot));
  }
  return std::make_shared<ByPool>(end, shape);
}

}  // namespace cuaudit::probe
