#include "probe/workers.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <fstream>
#include <mutex>
#include <thread>

namespace cuaudit::probe {

struct Job::Shared {
  std::size_t count = 0;
  std::function<void(std::size_t)> task;
  std::atomic<std::size_t> next{0};
  std::atomic<std::size_t> finished{0};

  void work() {
    for (std::size_t index = next++; index < count; index = next++) {
      task(index);
      finished++;
    }
  }
};

namespace {

constexpr unsigned thread_limit = 16;

class Pool {
 public:
  Pool() {
    // The program's signals must go to its own threads.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const unsigned wanted = std::min(usable_processors(), thread_limit) - 1;
    for (pthread_t thread{}; threads_ < wanted && pthread_create(&thread, nullptr, serve, this) == 0; threads_++) {
      pthread_setname_np(thread, "cuaudit-hash");
      pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void offer(const std::shared_ptr<Job::Shared>& job) {
    if (threads_ == 0) return;
    {
      const std::lock_guard guard(lock_);
      jobs_.push_back(job);
    }
    wake_.notify_one();
  }

 private:
  static void* serve(void* pool) {
    for (;;) static_cast<Pool*>(pool)->next_job()->work();
  }

  // Each thread wakes two more, so that the caller pays for one wake and a small job wakes few.
  std::shared_ptr<Job::Shared> next_job() {
    std::unique_lock guard(lock_);
    wake_.wait(guard, [this] {
      std::erase_if(jobs_, [](const auto& job) { return job->next >= job->count; });
      return !jobs_.empty();
    });
    std::shared_ptr<Job::Shared> job = jobs_.front();
    guard.unlock();
    for (int i = 0; i < 2 && job->next + 2 < job->count; i++) wake_.notify_one();
    return job;
  }

  std::mutex lock_;
  std::condition_variable wake_;
  std::deque<std::shared_ptr<Job::Shared>> jobs_;
  unsigned threads_ = 0;
};

unsigned processors_by_quota() {
  long quota = 0;
  long period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<unsigned>((quota + period - 1) / period) : UINT32_MAX;
}

}  // namespace

unsigned usable_processors() {
  cpu_set_t allowed;
  const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return std::min(static_cast<unsigned>(count), processors_by_quota());
}

Job::Job(std::size_t count, std::function<void(std::size_t)> task) : shared_(std::make_shared<Shared>()) {
  static Pool& pool = *new Pool;
  shared_->count = count;
  shared_->task = std::move(task);
  pool.offer(shared_);
}

Job::~Job() {
  shared_->work();
  while (shared_->finished < shared_->count) std::this_thread::yield();
}

}  // namespace cuaudit::probe
