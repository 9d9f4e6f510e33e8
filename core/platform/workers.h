// A small pool of threads for hashing. They start with the first job and never touch CUDA.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>

namespace cuaudit::platform {

// How many processors this process may use, by its affinity and its control group's quota when first asked.
unsigned usable_processors();

// Returns once every job that was started before now has ended.
void finish_jobs();

struct Tasks {
  std::size_t first = 0;
  std::size_t count = 0;
};

// Runs task(0) to task(count - 1) on the pool while the caller does something else.
class Job {
 public:
  Job(std::size_t count, std::function<void(std::size_t)> task);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  // Takes on whatever has not been started, and waits for the rest.
  ~Job();

  // Does one task if any is left. Returns whether the job has ended.
  bool help();

  [[nodiscard]] std::size_t unstarted() const;
  // Takes up to `most` unstarted tasks away from the pool, for the caller to do in some other way.
  Tasks withdraw(std::size_t most);

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

}  // namespace cuaudit::platform
