#include "core/probe/summary/summary_check.h"

#include <algorithm>
#include <utility>

namespace cuaudit::probe {

// Blocks that the GPU may yet write are never handed out again.
SummaryCheck::Queued::~Queued() {
  if (scratch != nullptr && !is_done()) static_cast<void>(results.release());
}

bool SummaryCheck::Queued::is_done() const {
  for (std::size_t job = 0; job < watches.size(); job++) {
    if (__atomic_load_n(&tally(job).words[word::done], __ATOMIC_ACQUIRE) == 0) return false;
  }
  return true;
}

void SummaryCheck::launch(std::shared_ptr<Queued> queued, FunctionRef<bool()> free_a_block) {
  const Driver& api = *driver();
  PinnedPool& pool = scratch_->tallies;
  do {
    queued->results = pool.take(api);
  } while (queued->results == nullptr && free_a_block());
  if (queued->results == nullptr) return;

  unsigned blocks = 1;
  for (std::size_t job = 0; job < queued->watches.size(); job++) {
    queued->tally(job).words[word::done] = 0;
    blocks = std::max(blocks, queued->arguments.jobs[job].blocks);
  }
  const CUdeviceptr accumulators = scratch_->deep.accumulators();
  if (blocks > 1 && accumulators == 0) return;
  queued->arguments.results = pool.device_address(queued->results.get());
  queued->arguments.accumulators = accumulators + pool.index_of(queued->results) * pool.block_size();
  void* argument = &queued->arguments;
  if (api.cuLaunchKernel(scratch_->summary_kernel(), blocks, static_cast<unsigned>(queued->watches.size()), 1,
                         summary_threads, 1, 1, 0, stream_, &argument, nullptr) == CUDA_SUCCESS) {
    queued->scratch = scratch_;
    launches_.push_back(std::move(queued));
  }
}

void SummaryCheck::queue(std::span<const Watch> watches, bool after, FunctionRef<bool()> free_a_block) {
  auto next = std::make_shared<Queued>();
  for (std::size_t i = 0; i < watches.size(); i++) {
    if (!(after ? watches[i].read_after : watches[i].read_before)) continue;
    next->arguments.jobs[next->watches.size()] = job_for(watches[i], with_figures_);
    next->after = after;
    wanted_++;
    next->watches.push_back(static_cast<std::uint16_t>(i));
    if (next->watches.size() == jobs_per_launch) launch(std::exchange(next, std::make_shared<Queued>()), free_a_block);
  }
  if (!next->watches.empty()) launch(std::move(next), free_a_block);
}

bool SummaryCheck::ready() const { return launches_.empty() || launches_.back()->is_done(); }

void SummaryCheck::finish(Complete /*complete*/) {
  std::vector<Reading> readings;
  for (const auto& queued : launches_) {
    for (std::size_t job = 0; job < queued->watches.size() && queued->is_done(); job++) {
      Reading& reading = readings.emplace_back(reading_of(queued->arguments.jobs[job], queued->tally(job)));
      reading.watch = queued->watches[job];
      reading.after = queued->after;
    }
  }
  const bool whole = readings.size() == wanted_;
  deliver_(std::move(readings), whole);
}

}  // namespace cuaudit::probe
