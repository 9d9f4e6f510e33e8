#include "core/record/poisoner.h"

#include <utility>

namespace cuaudit::record {

void Poisoner::queue(const probe::PoisonJob& job, probe::ProbeStream& stream) {
  // Each holds a slot until it is collected.
  constexpr std::size_t queued_limit = 256;
  std::shared_ptr<probe::Gate> gate = probe::queue_poison(*probe::driver(), job, stream);
  if (gate == nullptr) return give_up(job);
  std::unique_lock guard(lock_);
  queued_.push_back({Address{job.begin}, std::move(gate)});
  for (auto& each : std::exchange(stream.gates_apart, {})) to_await_.push_back(std::move(each));
  has_any_to_await_ = !to_await_.empty();
  if (queued_.size() < queued_limit) return;
  guard.unlock();
  await();
  collect();
}

void Poisoner::await() {
  if (!has_any_to_await_) return;
  {
    const std::lock_guard guard(lock_);
    probe::await_or_abandon(std::exchange(to_await_, {}));
    has_any_to_await_ = false;
  }
  collect();
}

void Poisoner::collect() {
  const std::lock_guard guard(lock_);
  std::erase_if(queued_, [&](const Queued& each) {
    const bool done = each.gate->is_done();
    if (!each.gate->is_abandoned()) return done;
    lost_(each.buffer);
    return true;
  });
}

}  // namespace cuaudit::record
