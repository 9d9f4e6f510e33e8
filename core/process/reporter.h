// Under a bare preload: the detached `cuaudit watch` process, which reports however this one ends.
#pragma once

#include <array>
#include <filesystem>
#include <string>

namespace cuaudit::process {

// The reporter starts before the journal exists, so that a kill at any moment leaves nothing behind. It waits for as
// long as this object lives. The program's wait() and SIGCHLD never see it.
class ReporterStart {
 public:
  // Unless the journal is to be kept, `folder` is a template for mkdtemp. Throws std::system_error if it cannot be
  // made.
  ReporterStart(const std::filesystem::path& folder, const std::string& journal_name, bool keep_journals);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  // Zero if it could not be started.
  [[nodiscard]] int pid() const { return pid_; }
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  // The reporter's standard input. It gets one byte when this is destroyed, or ends if the process does.
  struct ReadyPipe {
    ReadyPipe();
    ReadyPipe(const ReadyPipe&) = delete;
    ReadyPipe& operator=(const ReadyPipe&) = delete;
    ~ReadyPipe();

    std::array<int, 2> ends{};
  };

  bool has_standard_error_;  // asked before the pipe can take its number
  ReadyPipe ready_;
  std::filesystem::path folder_;
  int pid_ = 0;
  std::string failure_;
};

}  // namespace cuaudit::process
