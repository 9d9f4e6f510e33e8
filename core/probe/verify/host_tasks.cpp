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

}  // namespace

Task start_immediate(Method method, const Endpoint& end, const Shape& shape, ProbeStream& stream) {
  if (method == Method::shared && is_contiguous(end, shape) && stream.scratch->kernel() != nullptr)
    return std::make_shared<ByPoolAndKernel>(end, shape);
  return std::make_shared<ByPool>(end, shape);
}

}  // namespace cuaudit::probe
