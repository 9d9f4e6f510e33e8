#include "tests/support/fake_gpu.h"

#include <algorithm>

namespace cuaudit::test {

void FakeGpu::submit(CUstream stream, Step step, bool holds_queue) {
  const std::lock_guard guard(lock_);
  Stream& state = streams_.try_emplace(stream, Stream{streams_.size() % queues_.size()}).first->second;
  state.unfinished++;
  queues_[state.queue].push_back({stream, std::move(step), holds_queue});
}

bool FakeGpu::is_idle(CUstream stream) {
  const std::lock_guard guard(lock_);
  return std::ranges::all_of(streams_, [&](const auto& each) {
    return each.second.unfinished == 0 || (stream != nullptr && each.first != stream);
  });
}

bool FakeGpu::wait(CUstream stream) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  for (; !is_idle(stream); std::this_thread::sleep_for(std::chrono::microseconds(50))) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

void FakeGpu::advance() {
  const std::lock_guard guard(lock_);
  for (auto& queue : queues_) {
    if (queue.empty()) continue;
    Operation& first = queue.front();
    Stream& stream = streams_.at(first.stream);
    if (stream.running || (first.holds_queue && !first.step())) continue;
    stream.running = first.holds_queue ? [] { return true; } : std::move(first.step);
    queue.pop_front();
  }
  for (auto& [handle, stream] : streams_) {
    if (!stream.running || !stream.running()) continue;
    stream.running = nullptr;
    stream.unfinished--;
  }
}

}  // namespace cuaudit::test
