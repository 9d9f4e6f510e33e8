// From a set of journal files to their report, and to their call log if one is asked for.
#pragma once

#include <filesystem>
#include <vector>

#include "core/model/options.h"
#include "report/report.h"

namespace cuaudit::cli {

using Paths = std::vector<std::filesystem::path>;

class Journals {
 public:
  // A file that cannot be read becomes a notice, and the rest are still reported.
  explicit Journals(const Paths& files, std::optional<Ending> ending = {});

  // For journals written on this machine: a call that is still under way is not one that never returned.
  void mark_running_writers();

  void resolve(const Options& options);

  // Complains and returns false if it fails.
  [[nodiscard]] bool write_log(const Options& options, int pid) const;

  [[nodiscard]] bool all_read() const { return unread_.empty(); }

  report::Report into_report(const Options& options) &&;

 private:
  std::optional<Ending> ending_;
  Paths files_;  // one for each record
  std::vector<ProcessRecord> records_;
  std::vector<report::Notice> unread_;
  std::size_t unwritten_ = 0;
};

}  // namespace cuaudit::cli
