// A model of how a GPU schedules streams, for the fake driver. It proves nothing about a real one.
//
// Streams share a few hardware queues. An operation leaves its queue once the one before it in its stream has ended,
// and until then it holds up all that are behind it. There is no implicit order with the legacy stream.
#pragma once

#include <cuda.h>

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace cuaudit::test {

class FakeGpu {
 public:
  // Called until it returns true.
  using Step = std::function<bool()>;

  explicit FakeGpu(std::size_t queues) : queues_(queues) {}

  // With `holds_queue`, as for a wait for a value, it stays in its hardware queue until it has ended.
  void submit(CUstream stream, Step step, bool holds_queue = false);
  [[nodiscard]] bool is_idle(CUstream stream);
  // False if work is left after a few seconds. Null stands for all streams.
  bool wait(CUstream stream = nullptr);

 private:
  struct Operation {
    CUstream stream;
    Step step;
    bool holds_queue;
  };
  struct Stream {
    std::size_t queue = 0;
    std::size_t unfinished = 0;
    Step running;
  };

  void advance();

  std::mutex lock_;
  std::vector<std::deque<Operation>> queues_;
  std::map<CUstream, Stream> streams_;
  std::jthread thread_{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds(10))) advance();
  }};
};

}  // namespace cuaudit::test
