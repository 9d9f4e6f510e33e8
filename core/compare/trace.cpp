#include "core/compare/trace.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

namespace cuaudit::compare {
namespace {

void require(bool done) {
  if (!done) throw std::system_error(errno, std::generic_category(), "cannot use the comparison's temporary file");
}

bool moves_no_data(const Trace& trace) {
  return std::ranges::all_of(trace.steps, [&](const Step& step) {
    const Label& label = trace.label_of(step);
    const auto has_addresses = [&](const View& view) { return trace.buffers[view.buffer].holds_pointers; };
    return label.failed || (label.is_launch() ? trace.has_summaries && step.view_count == 0
                                              : std::ranges::any_of(trace.views_of(step), has_addresses));
  });
}

std::filesystem::path program_of(const Trace& trace) {
  return std::filesystem::path(trace.processes.front().process.program).filename();
}

}  // namespace

std::vector<FailedProcess> failed_processes(const Trace& trace) {
  std::vector<FailedProcess> failed;
  for (const ProcessRecord& each : trace.processes) {
    if (!each.still_running && (!each.exited || each.exit_status != 0))
      failed.push_back({each.process.rank, each.exited ? std::optional(each.exit_status) : std::nullopt});
  }
  std::ranges::sort(failed, {}, [](const FailedProcess& each) { return std::pair(each.rank, each.status); });
  return failed;
}

bool end_differently(const Trace& first, const Trace& second) {
  if (first.ending && second.ending &&
      (first.ending->signal != second.ending->signal || first.ending->status != second.ending->status)) {
    return true;
  }
  if (first.cut || second.cut) return false;
  std::array failed{failed_processes(first), failed_processes(second)};
  // The logs of 0.1.0 have no ending, and say of a process only whether it exited.
  if (first.ending.has_value() != second.ending.has_value()) {
    for (auto& list : failed) std::erase_if(list, [](const FailedProcess& each) { return each.status.has_value(); });
  }
  return failed[0] != failed[1];
}

bool are_alike_without_data(const Trace& first, const Trace& second) {
  return !first.outcomes.empty() && first.outcomes == second.outcomes && program_of(first) == program_of(second) &&
         moves_no_data(first) && moves_no_data(second);
}

Index Snapshots::add(const Snapshot& snapshot, const SnapshotDetails& details) {
  if (file_ == nullptr) {
    std::FILE* file = std::tmpfile();
    require(file != nullptr);
    file_ = {file, [](std::FILE* each) { static_cast<void>(std::fclose(each)); }};
  }
  require(std::fwrite(&details, sizeof details, 1, file_.get()) == 1);
  snapshots_.push_back(snapshot);
  return static_cast<Index>(snapshots_.size() - 1);
}

SnapshotDetails Snapshots::details(Index index) const {
  SnapshotDetails details;
  require(std::fseek(file_.get(), static_cast<long>(index * sizeof details), SEEK_SET) == 0 &&
          std::fread(&details, sizeof details, 1, file_.get()) == 1);
  return details;
}

}  // namespace cuaudit::compare
