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

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

}  // namespace cuaudit::platform
