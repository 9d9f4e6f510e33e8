#include "core/probe/verify/block_pool.h"

#include <sys/mman.h>

#include "core/probe/driver/headroom.h"

namespace cuaudit::probe {

void BlockPool::stock(std::byte* start) {
  const std::lock_guard guard(lock_);
  for (std::uint32_t i = count_; i-- > 0;) free_.push_back(start + i * block_size_);
}

Block BlockPool::take() {
  const std::lock_guard guard(lock_);
  if (free_.empty()) return {};
  Block block(free_.back(), Return{this});
  free_.pop_back();
  return block;
}

void BlockPool::Return::operator()(std::byte* block) const {
  const std::lock_guard guard(pool->lock_);
  pool->free_.push_back(block);
}

PinnedPool::~PinnedPool() {
  if (start_ != nullptr) munmap(start_, blocks_.size());
}

void PinnedPool::pin(const Driver& api) {
  const std::size_t size = blocks_.size();
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return;
  start_ = static_cast<std::byte*>(pages);
  // After a fork, a write would move the parent to a copy of the page that the GPU does not see.
  madvise(pages, size, MADV_DONTFORK);
  const RelaxedCapture relaxed(api);
  if (api.cuMemHostRegister(pages, size, CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_PORTABLE) != CUDA_SUCCESS ||
      api.cuMemHostGetDevicePointer(&device_start_, pages, 0) != CUDA_SUCCESS) {
    return;
  }
  blocks_.stock(start_);
}

Block PinnedPool::take(const Driver& api) {
  if (!tried_.load(std::memory_order_acquire)) {
    const std::lock_guard guard(pinning_);
    if (!tried_.load(std::memory_order_relaxed) && has_headroom_to_pin(api)) {
      pin(api);
      tried_.store(true, std::memory_order_release);
    }
  }
  return blocks_.take();
}

}  // namespace cuaudit::probe
