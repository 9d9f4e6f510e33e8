// A gate holds one of the program's streams until a probe has read what it needs. Every gate opens: cuaudit's own
// thread either does the reading, or opens the gate when a kernel has not done it in time.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/model/function_ref.h"
#include "core/probe/digest/digest.h"
#include "core/probe/verify/scratch.h"

namespace cuaudit::probe {

class Gate {
 public:
  using Clock = std::chrono::steady_clock;

  // Null if no slot is left.
  static std::shared_ptr<Gate> make(const Driver& api, const std::shared_ptr<Scratch>& scratch);
  Gate(std::shared_ptr<Scratch> scratch, Block slot);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  // The three stream operations: the program's stream arrives, another waits for that, and the first waits here.
  bool queue_arrival(const Driver& api, CUstream stream);
  bool queue_wait_for_arrival(const Driver& api, CUstream stream) const;
  bool queue_wait(const Driver& api, CUstream stream) const;
  // In place of those: no stream waits for the kernel, which only marks the gate as done.
  void mark_queued() { queued_ = true; }

  // For the kernel that is to open it.
  [[nodiscard]] Signal signal() const;

  [[nodiscard]] bool has_arrived() const { return __atomic_load_n(&slot().arrived, __ATOMIC_ACQUIRE) == value_; }
  [[nodiscard]] bool is_done() const { return __atomic_load_n(&slot().done, __ATOMIC_ACQUIRE) != 0; }
  [[nodiscard]] bool is_abandoned() const { return __atomic_load_n(&slot().abandoned, __ATOMIC_ACQUIRE) != 0; }
  [[nodiscard]] const Scratch& scratch() const { return *scratch_; }

  // What was to be read behind this gate is not to be read, or used if it has been.
  void abandon() { __atomic_store_n(&slot().abandoned, 1, __ATOMIC_SEQ_CST); }

  // The same for a kernel that has found no multiprocessor. No more are queued until it has run.
  void abandon_starved();

  // The gate thread's part. Returns false once there is nothing left to do.
  bool advance(Clock::time_point now);
  // Lets the side stream go on without the program's, if other streams may be stuck behind it.
  void time_out_arrival(Clock::time_point made_before, std::uint64_t stream_changes_now);

  // Once the stream has arrived, the gate thread calls this until it returns true. Empty if a kernel opens the gate.
  std::function<bool()> host_step;
  Bytes kernel_reads = 0;  // which sets that kernel's deadline
  // As GateThread had counted them, if a side stream waits for the arrival.
  std::optional<std::uint64_t> stream_changes;
  static constexpr std::uint64_t always_changed = UINT64_MAX;

 private:
  [[nodiscard]] Slot& slot() const { return *reinterpret_cast<Slot*>(slot_.get()); }
  [[nodiscard]] CUdeviceptr device_address(const std::uint32_t& word) const;
  void open() { __atomic_store_n(&slot().gate, value_, __ATOMIC_RELEASE); }

  std::shared_ptr<Scratch> scratch_;
  Block slot_;
  std::uint32_t value_;
  bool queued_ = false;
  bool counted_as_starved_ = false;
  bool arrival_timed_out_ = false;
  Clock::time_point made_ = Clock::now();
  std::optional<Clock::time_point> deadline_;
};

// Waits for kernels that no stream waits for. Those that find no multiprocessor in time are abandoned. When this
// returns, none of them is using the program's memory or will.
void await_or_abandon(std::span<const std::shared_ptr<Gate>> gates);

// Never destroyed.
class GateThread {
 public:
  // Starts the thread. False if there can be none.
  bool is_available();

  void watch(std::shared_ptr<Gate> gate);

  // Work is being queued in that stream of the program's. Returns how often that has been another than the last.
  std::uint64_t note_stream(CUstream stream);
  [[nodiscard]] bool is_asleep() const { return asleep_.load(std::memory_order_relaxed); }

  // Memory is about to go. When these return, neither a host step nor the pool is reading it or will.
  void cancel(const Reset& reset);
  void cancel_host_steps();

  // Their streams are gone.
  void forget(const Reset& reset);

 private:
  void run();
  void advance_all();
  void cancel_where(FunctionRef<bool(const Gate&)> chosen);

  std::once_flag started_;
  bool available_ = false;
  std::mutex lock_;  // of `added_`
  std::condition_variable wake_;
  std::vector<std::shared_ptr<Gate>> added_;
  std::atomic<bool> asleep_{true};
  std::atomic<std::size_t> latest_stream_{0};
  std::atomic<std::uint64_t> stream_changes_{0};
  std::mutex advancing_;  // of `watched_`; taken before `lock_`
  std::vector<std::shared_ptr<Gate>> watched_;
  Gate::Clock::time_point last_progress_;  // when a gate was last done
};

}  // namespace cuaudit::probe
