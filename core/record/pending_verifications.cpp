#include "core/record/pending_verifications.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>
#include "core/record/isolation.h"

namespace cuaudit::record {

void PendingVerifications::add(StreamKey stream, std::unique_ptr<probe::PendingCheck> check) {
  // One that queued nothing need not wait behind those that did.
  if (check->operations() == 0 && check->ready()) return check->finish(probe::Complete(complete_));
  const std::lock_guard guard(lock_);
  Queue& queue = queues_[stream];
  queue.operations += check->operations();
  queue.checks.push_back(std::move(check));
  count_++;
}

// The caller holds the lock.
PendingVerifications::Queues::iterator PendingVerifications::take(Queues::iterator queue, Checks& taken,
                                                                  bool ready_only) {
  auto& [checks, operations, stalled] = queue->second;
  for (; !checks.empty() && (!ready_only || checks.front()->ready()); checks.pop_front()) {
    operations -= checks.front()->operations();
    stalled = false;
    taken.push_back(std::move(checks.front()));
  }
  return checks.empty() ? queues_.erase(queue) : std::next(queue);
}

// Returns when all earlier batches have ended too. An empty batch has the number of the next one, and only waits.
void PendingVerifications::finish(const Checks& taken, std::uint64_t batch) {
  for (const auto& check : taken) run_isolated([&] { check->finish(probe::Complete(complete_)); });
  while (batches_ended_.load(std::memory_order_acquire) < batch) std::this_thread::yield();
  count_ -= taken.size();
  if (!taken.empty()) batches_ended_.store(batch + 1, std::memory_order_release);
}

template <class Test>
void PendingVerifications::finish_where(const Test& test, bool ready_only) {
  if (empty()) return;
  Checks taken;
  std::unique_lock guard(lock_);
  for (auto queue = queues_.begin(); queue != queues_.end();)
    queue = test(queue->first) ? take(queue, taken, ready_only) : std::next(queue);
  const std::uint64_t batch = taken.empty() ? batches_begun_ : batches_begun_++;
  guard.unlock();
  finish(taken, batch);
}

void PendingVerifications::collect_some() {
  if (empty()) return;
  std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard || batches_begun_ != batches_ended_ || queues_.empty()) return;
  auto queue = queues_.upper_bound(last_collected_);
  if (queue == queues_.end()) queue = queues_.begin();
  last_collected_ = queue->first;
  Checks taken;
  take(queue, taken, true);
  if (taken.empty()) return;
  const std::uint64_t batch = batches_begun_++;
  guard.unlock();
  finish(taken, batch);
}

// The program would have been held up here too, a little later, by a full queue.
bool PendingVerifications::wait_until_under(StreamKey stream, unsigned limit, bool may_wait_for_host) {
  using Clock = std::chrono::steady_clock;
  const std::chrono::milliseconds patience(may_wait_for_host ? 50 : 500);
  for (auto deadline = Clock::time_point::max();; std::this_thread::yield()) {
    {
      const std::lock_guard guard(lock_);
      const auto queue = queues_.find(stream);
      if (queue == queues_.end() || queue->second.operations < limit) return true;
      if (!queue->second.checks.front()->ready()) {
        deadline = std::min(deadline, Clock::now() + patience);
        queue->second.stalled |= Clock::now() > deadline;
        if (queue->second.stalled) return false;
        continue;
      }
    }
    finish_where([&](const StreamKey& key) { return key == stream; }, true);
    deadline = Clock::time_point::max();
  }
}

bool PendingVerifications::make_room(StreamKey stream, bool may_wait_for_host) {
  return empty() ||
         wait_until_under(stream, may_wait_for_host ? operation_limit_behind_host : operation_limit, may_wait_for_host);
}

bool PendingVerifications::finish_oldest(StreamKey stream, bool may_wait_for_host) {
  std::unique_lock guard(lock_);
  const auto queue = queues_.find(stream);
  const unsigned operations = queue == queues_.end() ? 0 : queue->second.operations;
  guard.unlock();
  return operations != 0 && wait_until_under(stream, operations, may_wait_for_host);
}

void PendingVerifications::wait_for_peer_copies(std::optional<Address> buffer) {
  const auto is_reading = [&](const auto& check) { return check->reads_as_peer(buffer) && !check->ready(); };
  const auto any_is_reading = [&] {
    const std::lock_guard guard(lock_);
    return std::ranges::any_of(queues_,
                               [&](const auto& queue) { return std::ranges::any_of(queue.second.checks, is_reading); });
  };
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  while (!empty() && any_is_reading() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

void PendingVerifications::collect_all() {
  finish_where([](const StreamKey& /*key*/) { return true; }, true);
}

void PendingVerifications::abandon(const Reset& reset) {
  finish_where([&](const StreamKey& key) { return reset.ends(key.context, key.device); }, false);
}

void PendingVerifications::abandon_all() {
  finish_where([](const StreamKey& /*key*/) { return true; }, false);
}

}  // namespace cuaudit::record
