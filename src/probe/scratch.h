// What probes need in one context: the digest kernel, and pinned memory for results and read-backs.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "probe/digest.h"
#include "probe/driver.h"

namespace cuaudit::probe {

// Equal blocks of pinned memory, registered at first use. The pages are cuaudit's own, so they can still be read after
// the context is gone.
class PinnedPool {
 public:
  PinnedPool(std::size_t block_size, std::uint32_t count) : block_size_(block_size), count_(count) {}
  PinnedPool(const PinnedPool&) = delete;
  PinnedPool& operator=(const PinnedPool&) = delete;
  ~PinnedPool();

  struct Return {
    PinnedPool* pool;
    void operator()(std::byte* block) const;
  };
  using Block = std::unique_ptr<std::byte, Return>;

  // Null when none is left.
  Block take(const Driver& api);

  [[nodiscard]] std::size_t block_size() const { return block_size_; }
  [[nodiscard]] CUdeviceptr device_address(const std::byte* byte) const {
    return device_start_ + static_cast<std::size_t>(byte - start_);
  }
  [[nodiscard]] std::uint32_t index_of(const Block& block) const {
    return static_cast<std::uint32_t>(static_cast<std::size_t>(block.get() - start_) / block_size_);
  }

 private:
  void pin(const Driver& api);

  std::size_t block_size_;
  std::uint32_t count_;
  std::mutex lock_;
  bool tried_ = false;
  std::byte* start_ = nullptr;
  CUdeviceptr device_start_ = 0;
  std::vector<std::byte*> free_;
};

// All large read-backs of one stream go through one block, which stream order keeps apart.
struct Conveyor {
  std::mutex queueing;
  PinnedPool::Block block;
};

class Scratch {
 public:
  // That of the current context; null if there is none. Loading a module can wait for running kernels, so the digest
  // kernel is loaded only when `idle` says that there are none.
  static std::shared_ptr<Scratch> current(bool idle);
  static void forget(Handle context);

  explicit Scratch(Current owner);

  [[nodiscard]] CUfunction kernel() const { return kernel_.load(std::memory_order_acquire); }
  std::shared_ptr<Conveyor> conveyor(const Driver& api, CUstream stream);

  const Current home;
  const unsigned multiprocessors;
  const bool shares_managed_memory;  // the host may use managed memory while a kernel runs
  PinnedPool slots{sizeof(Slot), slot_count};
  PinnedPool small_blocks{4096, 512};
  PinnedPool medium_blocks{65536, 96};
  PinnedPool large_blocks{std::size_t{2} << 20U, 12};

 private:
  void load_kernel(const Driver& api);

  std::atomic<CUfunction> kernel_{nullptr};
  std::atomic<bool> tried_{false};
  std::mutex lock_;
  std::map<std::pair<CUstream, std::thread::id>, std::weak_ptr<Conveyor>> conveyors_;
};

}  // namespace cuaudit::probe
