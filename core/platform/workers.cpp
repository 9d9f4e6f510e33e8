#include "core/platform/workers.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

#include "core/platform/brief_lock.h"
#include "core/platform/own_thread.h"

namespace cuaudit::platform {

struct Job::Shared {
  std::size_t count = 0;
  std::function<void(std::size_t)> task;
  std::atomic<std::size_t> next{0};
  std::atomic<std::size_t> finished{0};
  std::atomic<bool> ended{false};

  [[nodiscard]] std::size_t unstarted() const { return count - std::min(next.load(), count); }

  bool work_on_one() {
    const std::size_t index = next++;
    if (index >= count) return false;
    task(index);
    if (++finished == count) ended = true;
    return true;
  }

  void join() {
    while (work_on_one()) {
    }
    while (!ended) std::this_thread::yield();
  }
};

namespace {

constexpr unsigned thread_limit = 16;

using Jobs = std::vector<std::shared_ptr<Job::Shared>>;

class Pool {
 public:
  Pool() {
    const sigset_t all = signals_of_the_program();
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const unsigned wanted = std::min(usable_processors(), thread_limit) - 1;
    for (pthread_t thread{}; threads_ < wanted && pthread_create(&thread, nullptr, serve, this) == 0; threads_++) {
      pthread_setname_np(thread, "cuaudit-hash");
      pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  const pid_t pid = getpid();

  void offer(const std::shared_ptr<Job::Shared>& job) {
    if (threads_ == 0) return;
    {
      const std::lock_guard guard(lock_);
      std::erase_if(jobs_, [](const auto& each) { return each->ended.load(); });
      jobs_.push_back(job);
      offers_++;
    }
    if (polling_ == 0) wake_.notify_one();
  }

  Jobs jobs() {
    const std::lock_guard guard(lock_);
    return jobs_;
  }

 private:
  static void* serve(void* pool) {
    for (;;) static_cast<Pool*>(pool)->work();
  }

  void work() {
    unsigned seen = 0;
    const std::shared_ptr<Job::Shared> job = next_job(seen);
    while (job->work_on_one()) {
    }
    if (job->count <= thread_limit) poll_for_offer(seen);
  }

  // A short job is over in about the time that a thread takes to wake, and another mostly follows it.
  void poll_for_offer(unsigned seen) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    polling_++;
    while (offers_ == seen && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    polling_--;
  }

  // Each thread wakes two more, so that the caller pays for one wake and a small job wakes few.
  std::shared_ptr<Job::Shared> next_job(unsigned& offers) {
    std::unique_lock guard(lock_);
    auto open = jobs_.end();
    wake_.wait(guard, [&] {
      open = std::find_if(jobs_.begin(), jobs_.end(), [](const auto& job) { return job->unstarted() != 0; });
      return open != jobs_.end();
    });
    std::shared_ptr<Job::Shared> job = *open;
    offers = offers_;
    guard.unlock();
    for (int i = 0; i < 2 && job->unstarted() > 2 + polling_; i++) wake_.notify_one();
    return job;
  }

  BriefLock lock_;
  std::condition_variable_any wake_;
  Jobs jobs_;
  std::atomic<unsigned> offers_{0};
  std::atomic<unsigned> polling_{0};  // threads that will look for a job without being woken
  unsigned threads_ = 0;
};

std::atomic<Pool*> started_pool{nullptr};

Pool& pool() {
  static Pool& only = *(started_pool = new Pool);
  return only;
}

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
  static const unsigned usable = [] {
    cpu_set_t allowed;
    const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return std::min(static_cast<unsigned>(count), processors_by_quota());
  }();
  return usable;
}

void finish_jobs() {
  // A forked child has none of the pool's threads.
  if (started_pool == nullptr || pool().pid != getpid()) return;
  for (const auto& job : pool().jobs()) job->join();
}

Job::Job(std::size_t count, std::function<void(std::size_t)> task) : shared_(std::make_shared<Shared>()) {
  shared_->count = count;
  shared_->task = std::move(task);
  shared_->ended = count == 0;
  pool().offer(shared_);
}

Job::~Job() { shared_->join(); }

bool Job::help() {
  shared_->work_on_one();
  return shared_->ended;
}

}  // namespace cuaudit::platform
