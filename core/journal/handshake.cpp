#include "core/journal/handshake.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>

#include "core/journal/format.h"
#include "core/model/text.h"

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

// A process whose first thread has ended shows as a zombie while its other threads run. This allocates nothing.
bool is_alive(int pid) {
  std::array<char, 512> text{};
  std::snprintf(text.data(), text.size(), "/proc/%d/stat", pid);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const ssize_t size = read(file, text.data(), text.size());
  close(file);
  if (size <= 0) return false;
  std::string_view fields(text.data(), static_cast<std::size_t>(size));
  fields.remove_prefix(fields.rfind(')') + 2);
  if (!fields.starts_with('Z') && !fields.starts_with('X')) return true;
  constexpr int fields_before_threads = 17;
  for (int i = 0; i < fields_before_threads; i++) fields = split_once(fields, ' ').second;
  return parse_number(split_once(fields, ' ').first) > 1U;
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

bool Handshake::writer_is_alive() const { return is_alive(header_in(header_).pid); }

std::optional<int> request_report(Header& header, int reporter) {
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
