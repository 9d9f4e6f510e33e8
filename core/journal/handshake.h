// How a process under a bare preload and its detached reporter talk: through words in the process's journal.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "core/journal/format.h"
#include "core/journal/mapping.h"

namespace cuaudit::journal {

// The reporter's side.
class Handshake {
 public:
  // Throws std::system_error.
  explicit Handshake(const std::filesystem::path& journal);

  // True once the process is at the end of `exit` and waits for its report.
  bool await_request(std::chrono::milliseconds timeout);
  // The status that the process is to exit with if its own is 0.
  void answer(int exit_status);

  // Also once the journal has been deleted.
  [[nodiscard]] bool writer_is_alive() const;

 private:
  Mapping header_;
};

// The process's side. Waits for as long as the reporter lives; empty if it dies. It is safe in a signal handler.
std::optional<int> request_report(Header& header, int reporter);

// Whether the process that writes this journal still runs, on this machine. A zombie does not.
bool writer_is_alive(const std::filesystem::path& journal);

}  // namespace cuaudit::journal
