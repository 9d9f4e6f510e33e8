// What probes need in one context: the kernels, and pinned memory for results and read-backs.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "core/probe/digest/digest.h"
#include "core/probe/driver/driver.h"
#include "core/probe/summary/deep_memory.h"
#include "core/probe/summary/tally.h"
#include "core/probe/trace/trace_memory.h"
#include "core/probe/verify/block_pool.h"

namespace cuaudit::probe {

inline constexpr Bytes staging_size = Bytes{2} << 20U;

// All large read-backs of one stream go through one block, which stream order keeps apart.
struct StagingBuffer {
  std::mutex queueing;
  Block block;
};

class Gate;

class Scratch {
 public:
  // That of the current context; null if there is none. Loading a module can wait for running kernels, so the digest
  // kernel is loaded only when `idle` says that there are none, and the GPU has room.
  static std::shared_ptr<Scratch> current(bool idle);

  explicit Scratch(Current owner);

  [[nodiscard]] Status load_failure() const { return load_failure_; }
  // These are null until they are loaded. On a device without concurrent access they are null again once there is
  // managed memory, which any kernel would close to the host.
  [[nodiscard]] CUfunction kernel() const;
  [[nodiscard]] CUfunction table_kernel() const { return kernel() != nullptr ? table_kernel_ : nullptr; }
  [[nodiscard]] CUfunction summary_kernel() const { return kernel() != nullptr ? summary_kernel_ : nullptr; }
  [[nodiscard]] CUfunction poison_kernel() const { return kernel() != nullptr ? poison_kernel_ : nullptr; }
  [[nodiscard]] CUdeviceptr spare_word() const { return kernel() != nullptr ? spare_word_ : 0; }

  // A stream for the kernel that is to open `gate` in `stream`, where if possible it waits for no other stream's probe.
  // Null if there is none.
  CUstream side_stream(CUstream stream, const std::shared_ptr<Gate>& gate);

  std::shared_ptr<StagingBuffer> staging_buffer(const Driver& api, CUstream stream);
  // Of `staging_size`, or null. A stream needs only one for staging, so half of them are kept for that.
  Block large_block(const Driver& api, bool for_staging);
  // For kernels that no stream of the program's waits for. Null if there is none.
  [[nodiscard]] CUstream own_stream() const { return kernel() != nullptr ? own_stream_ : nullptr; }

  const Current home;
  const unsigned multiprocessors;
  const bool shares_managed_memory;  // the host may use managed memory while a kernel runs
  PinnedPool slots{sizeof(Slot), slot_count};
  PinnedPool small_blocks{4096, 512};
  PinnedPool medium_blocks{65536, 128};
  PinnedPool tallies{sizeof(Tally) * jobs_per_launch, 256};
  DeepMemory deep;
  TraceMemory trace;
  std::atomic<unsigned> starved_probes{0};         // kernels that missed their deadline and have still not run
  std::atomic<bool> side_stream_timed_out{false};  // one has waited too long for a stream of the program's
  std::mutex ping_lock;
  std::weak_ptr<Gate> latest_ping;

 private:
  using StreamKey = std::pair<CUstream, std::thread::id>;

  struct SideStream {
    CUstream handle = nullptr;
    StreamKey serves;
    std::weak_ptr<Gate> latest;
  };

  struct LargeBlocks {
    PinnedPool pool{staging_size, 8};
  };

  static StreamKey key_of(CUstream stream);
  void load_kernel(const Driver& api);
  void make_streams(const Driver& api);

  std::atomic<CUfunction> kernel_{nullptr};
  std::atomic<Status> load_failure_{Status::success};
  std::atomic<bool> tried_{false};
  std::mutex lock_;
  CUfunction table_kernel_ = nullptr;
  CUfunction summary_kernel_ = nullptr;
  CUfunction poison_kernel_ = nullptr;
  CUdeviceptr spare_word_ = 0;
  std::array<LargeBlocks, 8> large_blocks_;  // each is pinned when those before it have run out
  CUstream own_stream_ = nullptr;
  std::map<StreamKey, std::weak_ptr<StagingBuffer>> staging_buffers_;
  std::vector<SideStream> side_streams_;
};

// The scratch of each context.
class ScratchTable {
 public:
  std::shared_ptr<Scratch> find(Current context, unsigned long long id);
  void forget(const Reset& reset);

 private:
  // A handle is reused by the next context, and an id never is.
  struct Entry {
    unsigned long long id = 0;
    std::shared_ptr<Scratch> scratch;
  };

  std::mutex lock_;
  std::map<Handle, Entry> entries_;
};

}  // namespace cuaudit::probe
