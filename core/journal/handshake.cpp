#include "core/journal/handshake.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <string>

#include "core/journal/format.h"
#include "core/model/format.h"

namespace cuaudit::journal {
namespace {

using std::chrono::milliseconds;

Header& header_in(const Mapping& mapping) { return *reinterpret_cast<Header*>(mapping.bytes().data()); }

void sleep_while(Header& header, Phase phase, milliseconds timeout) {
  const timespec limit{timeout.count() / 1000, timeout.count() % 1000 * 1000000};
  syscall(SYS_futex, &header.phase, FUTEX_WAIT, raw(phase), &limit, nullptr, 0);
}

void enter(Header& header, Phase phase) {
  store_shared(header.phase, phase);
  syscall(SYS_futex, &header.phase, FUTEX_WAKE, INT32_MAX, nullptr, nullptr, 0);
}

// A process whose first thread has ended shows as a zombie while its other threads run.
bool is_alive(int pid) {
  std::ifstream status(formatted("/proc/{}/status", pid));
  bool zombie = false;
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("State:")) zombie = line.find_first_of("ZX") != std::string::npos;
    if (line.starts_with("Threads:")) return !zombie || std::stoi(line.substr(line.find(':') + 1)) > 1;
  }
  return false;
}

}  // namespace

Handshake::Handshake(const std::filesystem::path& journal) : header_(journal, 0, header_size) {}

bool Handshake::await_request(milliseconds timeout) {
  sleep_while(header_in(header_), Phase::running, timeout);
  return load_shared(header_in(header_).phase) == Phase::report_wanted;
}

void Handshake::answer(int exit_status) {
  store_shared(header_in(header_).report_status, exit_status);
  enter(header_in(header_), Phase::report_done);
}

std::optional<int> Handshake::request_report(int reporter) {
  Header& header = header_in(header_);
  enter(header, Phase::report_wanted);
  for (bool alive = true; alive;) {
    sleep_while(header, Phase::report_wanted, milliseconds(10));
    alive = is_alive(reporter);
    if (load_shared(header.phase) == Phase::report_done) return load_shared(header.report_status);
  }
  return std::nullopt;
}

bool writer_is_alive(const std::filesystem::path& journal) {
  std::ifstream in(journal, std::ios::binary);
  std::int32_t pid = 0;
  in.seekg(offsetof(Header, pid)).read(reinterpret_cast<char*>(&pid), sizeof pid);
  return in && is_alive(pid);
}

}  // namespace cuaudit::journal
