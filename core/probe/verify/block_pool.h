// Equal blocks of memory that the GPU can reach.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "core/probe/driver/driver.h"

namespace cuaudit::probe {

class BlockPool {
 public:
  BlockPool(std::size_t block_size, std::uint32_t count) : block_size_(block_size), count_(count) {}

  struct Return {
    BlockPool* pool;
    void operator()(std::byte* block) const;
  };
  using Block = std::unique_ptr<std::byte, Return>;

  // Gives it the memory of all its blocks.
  void stock(std::byte* start);
  // Null when none is left.
  Block take();

  [[nodiscard]] std::size_t block_size() const { return block_size_; }
  [[nodiscard]] std::size_t size() const { return block_size_ * count_; }

 private:
  std::size_t block_size_;
  std::uint32_t count_;
  std::mutex lock_;
  std::vector<std::byte*> free_;
};

using Block = BlockPool::Block;

// Pinned memory, registered at the first use that finds room on the GPU. The pages are cuaudit's own, so they can still
// be read after the context is gone.
class PinnedPool {
 public:
  PinnedPool(std::size_t block_size, std::uint32_t count) : blocks_(block_size, count) {}
  PinnedPool(const PinnedPool&) = delete;
  PinnedPool& operator=(const PinnedPool&) = delete;
  ~PinnedPool();

  // Null when none is left.
  Block take(const Driver& api);

  [[nodiscard]] std::size_t block_size() const { return blocks_.block_size(); }
  [[nodiscard]] std::size_t size() const { return blocks_.size(); }
  [[nodiscard]] CUdeviceptr device_start() const { return device_start_; }
  // Then other contexts reach it by the same address.
  [[nodiscard]] bool is_at_host_address() const { return device_start_ == raw(address_of(start_)); }
  [[nodiscard]] CUdeviceptr device_address(const std::byte* byte) const {
    return device_start_ + static_cast<std::size_t>(byte - start_);
  }
  [[nodiscard]] std::uint32_t index_of(const Block& block) const {
    return static_cast<std::uint32_t>(static_cast<std::size_t>(block.get() - start_) / block_size());
  }

 private:
  void pin(const Driver& api);

  BlockPool blocks_;
  std::mutex pinning_;
  std::atomic<bool> tried_{false};
  std::byte* start_ = nullptr;
  CUdeviceptr device_start_ = 0;
};

}  // namespace cuaudit::probe
