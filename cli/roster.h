// The processes of a run that have registered, and the binaries that they ran.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <tuple>

#include "core/journal/registry.h"
#include "core/model/process_record.h"

namespace cuaudit::cli {

class Roster {
 public:
  // Listens on that socket of `journal::open_registry`, which may be -1.
  explicit Roster(int registry);
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;
  ~Roster() { stop(); }

  // Takes in what has been sent so far, and no more. The functions below need this first.
  void stop();

  // The file names of their journals.
  [[nodiscard]] const std::set<std::string>& processes() const { return processes_; }

  // Points the record's modules at the files that are held for them.
  void attach_binaries(const std::filesystem::path& journal, ProcessRecord& record) const;

 private:
  void take(const journal::Registration& registration);
  int hold(int file);

  int registry_;
  std::set<std::string> processes_;
  std::map<std::pair<std::string, std::string>, int> binaries_;  // by journal and path
  std::map<std::tuple<dev_t, ino_t, time_t, long>, int> held_;   // by inode and time of change
  off_t copied_ = 0;
  std::thread listener_;
};

}  // namespace cuaudit::cli
