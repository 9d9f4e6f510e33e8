// The copies whose digests are still to come, by stream.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "core/platform/brief_lock.h"
#include "core/probe/verify/pending_check.h"

namespace cuaudit::record {

using Checks = std::vector<std::unique_ptr<probe::PendingCheck>>;

struct StreamKey {
  Handle stream{};
  Handle context{};
  int device = -1;
  std::uint32_t thread = 0;  // only for a thread's default stream

  static StreamKey of(const Call& call) {
    return {call.stream, call.context, call.device, call.stream == per_thread_stream ? call.thread : 0};
  }

  auto operator<=>(const StreamKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

class PendingVerifications {
 public:
  // How many places of a stream's queue the probes may take, of 1022.
  static constexpr unsigned operation_limit = 128;
  static constexpr unsigned operation_limit_behind_host = 16;

  explicit PendingVerifications(std::function<void(const Completion&)> complete) : complete_(std::move(complete)) {}

  void add(StreamKey stream, std::unique_ptr<probe::PendingCheck> check);

  // Waits until the stream is under its limit. False if it stands still for too long, and at once if it still does.
  bool make_room(StreamKey stream, bool may_wait_for_host);

  // The same until the oldest check of the stream is finished, which frees its memory. False if it has none.
  bool finish_oldest(StreamKey stream, bool may_wait_for_host);

  // Before that buffer is freed, or a context ends. The wait is bounded, since a stream stops at a fault.
  void wait_for_peer_copies(std::optional<Address> buffer);

  // Finishes the ready checks of one stream, each in its turn. It never waits for another thread that is doing so.
  void collect_some();

  // Finishes all that are ready. On return no other thread is still reading the memory of a ready one.
  void collect_all();

  // These give up the copies that are not ready.
  void abandon(const Reset& reset);
  void abandon_all();

  [[nodiscard]] bool empty() const { return count_.load(std::memory_order_acquire) == 0; }

 private:
  struct Queue {
    std::deque<std::unique_ptr<probe::PendingCheck>> checks;
    unsigned operations = 0;
    bool stalled = false;  // its oldest check has been waited for in vain
  };
  using Queues = std::map<StreamKey, Queue>;

  // Returns the next queue.
  Queues::iterator take(Queues::iterator queue, Checks& taken, bool ready_only);
  void finish(const Checks& taken, std::uint64_t batch);
  bool wait_until_under(StreamKey stream, unsigned limit, bool may_wait_for_host);

  template <class Test>
  void finish_where(const Test& test, bool ready_only);

  std::function<void(const Completion&)> complete_;
  platform::BriefLock lock_;  // of the queues, and of the start of a batch
  Queues queues_;
  StreamKey last_collected_;
  // The checks that one thread has taken are a batch. Batches are finished side by side, and end in their order.
  std::uint64_t batches_begun_ = 0;
  std::atomic<std::uint64_t> batches_ended_{0};
  std::atomic<std::size_t> count_{0};  // includes those that are being finished
};

}  // namespace cuaudit::record
