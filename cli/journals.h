// From a set of journal files to their report, and to their call log if one is asked for.
#pragma once

#include <filesystem>
#include <set>
#include <vector>

#include "cli/roster.h"
#include "core/model/options.h"
#include "report/report.h"

namespace cuaudit::cli {

using Paths = std::vector<std::filesystem::path>;

class Journals {
 public:
  // A file that cannot be read is counted as lost, and the rest are still reported.
  explicit Journals(const Paths& files, std::optional<Ending> ending = {});

  // For journals written on this machine: a process that still runs has not been killed.
  void mark_running_writers();

  // Counts the registered processes that have no journal as lost, and takes the binaries that the roster holds.
  void check_against(const Roster& roster);

  void resolve(const Options& options);

  // Complains and returns false if it fails.
  [[nodiscard]] bool write_log(const Options& options, int pid) const;

  [[nodiscard]] bool all_read() const { return all_read_; }

  report::Report into_report(const Options& options) &&;

 private:
  std::optional<Ending> ending_;
  Paths files_;  // one for each record
  std::vector<ProcessRecord> records_;
  std::set<std::filesystem::path> found_;  // the names of all files, without their extensions
  std::vector<Unchecked> lost_;
  bool all_read_ = true;
};

}  // namespace cuaudit::cli
