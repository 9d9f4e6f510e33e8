#include "core/probe/summary/summary_check.h"

#include <algorithm>
#include <utility>

namespace cuaudit::probe {

// Blocks that the GPU may yet write are never handed out again.
SummaryCheck::Queued::~Queued() {
  if (scratch != nullptr && !is_done()) static_cast<void>(results.release());
}

bool SummaryCheck::Queued::is_done() const {
  for (std::size_t job = 0; job < scans.size(); job++) {
    if (__atomic_load_n(&tally(job).words[word::done], __ATOMIC_ACQUIRE) == 0) return false;
  }
  return true;
}

void SummaryCheck::launch(std::shared_ptr<Queued> queued, ProbeStream& stream, FunctionRef<bool()> free_a_block) {
  const Driver& api = *driver();
  Scratch& scratch = *stream.scratch;
  PinnedPool& pool = scratch.tallies;
  do {
    queued->results = pool.take(api);
  } while (queued->results == nullptr && free_a_block());
  if (queued->results == nullptr) return;
  SummaryArguments& arguments = queued->arguments;
  KernelLaunch kernel{scratch.summary_kernel(), 1,          static_cast<unsigned>(queued->scans.size()),
                      summary_threads,          &arguments, &arguments.signal};
  for (std::size_t job = 0; job < queued->scans.size(); job++) {
    queued->tally(job).words[word::done] = 0;
    kernel.grid_x = std::max(kernel.grid_x, arguments.jobs[job].blocks);
    kernel.reads += scans_[queued->scans[job]].contents.size;
  }
  const CUdeviceptr accumulators = scratch.deep.accumulators();
  if (kernel.grid_x > 1 && accumulators == 0) return;
  arguments.results = pool.device_address(queued->results.get());
  arguments.accumulators = accumulators + pool.index_of(queued->results) * pool.block_size();
  if (!stream.launch(api, kernel, queued->gate)) return;
  queued->scratch = stream.scratch;
  launches_.push_back(std::move(queued));
}

void SummaryCheck::queue(bool after, ProbeStream& stream, FunctionRef<bool()> free_a_block) {
  const unsigned earlier_operations = stream.operations;
  auto next = std::make_shared<Queued>();
  for (std::size_t i = 0; i < scans_.size(); i++) {
    if (!(after ? scans_[i].read_after : scans_[i].read_before)) continue;
    next->arguments.jobs[next->scans.size()] = job_for(scans_[i], with_statistics_);
    next->after = after;
    next->scans.push_back(static_cast<std::uint16_t>(i));
    if (next->scans.size() == jobs_per_launch)
      launch(std::exchange(next, std::make_shared<Queued>()), stream, free_a_block);
  }
  if (!next->scans.empty()) launch(std::move(next), stream, free_a_block);
  operations_ += stream.operations - earlier_operations;
}

std::function<bool()> SummaryCheck::latest_has_run() const {
  return [latest = launches_.empty() ? nullptr : launches_.back()] {
    return latest == nullptr || latest->is_done() || latest->is_abandoned();
  };
}

bool SummaryCheck::ready() const {
  return std::ranges::all_of(launches_, [](const auto& each) { return each->is_done() || each->is_abandoned(); });
}

void SummaryCheck::finish(Complete /*complete*/) {
  std::vector<ScanResult> scan_results;
  for (const auto& queued : launches_) {
    if (!queued->is_done() || queued->is_abandoned()) continue;
    for (std::size_t job = 0; job < queued->scans.size(); job++) {
      ScanResult& scan_result =
          scan_results.emplace_back(scan_result_of(queued->arguments.jobs[job], queued->tally(job)));
      scan_result.scan = queued->scans[job];
      scan_result.after = queued->after;
    }
  }
  const bool whole = std::ssize(scan_results) == std::ranges::count_if(scans_, &ScanRequest::read_before) +
                                                     std::ranges::count_if(scans_, &ScanRequest::read_after);
  deliver_(std::move(scan_results), whole);
}

}  // namespace cuaudit::probe
