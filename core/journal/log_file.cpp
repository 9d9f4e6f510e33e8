#include "core/journal/log_file.h"

#include <array>
#include <fstream>
#include <optional>

#include "core/journal/codec.h"
#include "core/journal/format.h"
#include "core/journal/reader.h"
#include "core/journal/shared_values.h"
#include "core/journal/version_1_log.h"
#include "core/journal/version_2.h"
#include "core/model/format.h"
#include "core/model/text.h"

namespace cuaudit::journal {
namespace {

constexpr std::uint32_t log_version = 3;
constexpr std::size_t line_limit = std::size_t{16} << 20U;

std::filesystem::path events_beside(std::filesystem::path journal) {
  return journal.replace_extension(events_extension);
}

void write_line(std::ostream& out, const LogFraming& line) { out << encode(line) << '\n'; }

// A process's first event is its conditions.
bool is_of_deep_run(const std::filesystem::path& events) {
  std::string first;
  std::getline(std::ifstream(events), first);
  return first.find(R"("comparable":true)") != std::string::npos;
}

// Turns lines into visits. A process is announced once its sites, which follow its own line, are all in.
class LogReader {
 public:
  explicit LogReader(const LogVisitor& visitor) : visitor_(visitor) {}

  void take(std::string_view text) {
    if (!started_ && text.find("\"cuaudit_log\"") == std::string_view::npos) throw FormatError("not a cuaudit log");
    const std::string* expanded = values_.take(text, line_limit);
    if (expanded == nullptr) return;
    auto line = decode_log_line(*expanded);
    if (const auto* framing = std::get_if<LogFraming>(&line)) {
      std::visit([this](const auto& each) { take(each); }, *framing);
      return;
    }
    if (!in_process_) throw FormatError("an event stands outside any process");
    announce();
    auto& event = std::get<Event>(line);
    if (snapshots_) return snapshots_->take(std::move(event), text);
    if (version_ == 2) migrate_version_2(event);
    visitor_.event(event);
  }

  void announce() {
    if (record_) visitor_.process(std::move(*record_));
    record_.reset();
  }

  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] bool in_process() const { return in_process_; }
  [[nodiscard]] bool expects_process() const { return processes_to_come_ != 0; }

 private:
  void take(const LogHeader& header) {
    if (header.cuaudit_log > log_version) {
      throw FormatError(
          formatted("log version {} is newer than this cuaudit reads ({})", header.cuaudit_log, log_version));
    }
    started_ = true;
    version_ = header.cuaudit_log;
    if (header.ending) visitor_.ending(*header.ending);
    for (const Unchecked& each : header.unchecked) visitor_.unchecked(each);
    processes_to_come_ = plus(processes_to_come_, header.processes);
  }

  void take(const LogProcess& process) {
    announce();
    record_ = ProcessRecord{.process = process.info,
                            .exited = process.exited,
                            .cut = process.cut,
                            .still_running = process.still_running,
                            .exit_status = process.exit_status};
    record_->open_calls = process.open_calls;
    if (version_ <= 2) migrate_version_2(*record_);
    snapshots_ = version_ == 1 ? std::make_unique<SnapshotMigration>(visitor_.event) : nullptr;
    in_process_ = true;
    if (expects_process()) processes_to_come_--;
  }

  void take(const LogSite& site) {
    if (!record_) throw FormatError("a site does not follow its process");
    record_->sites[site.id] = site.site;
  }

  void take(const LogEnd& /*end*/) {
    announce();
    in_process_ = false;
  }

  const LogVisitor& visitor_;
  SharedValues values_;
  std::optional<ProcessRecord> record_;
  std::unique_ptr<SnapshotMigration> snapshots_;
  std::uint64_t processes_to_come_ = 0;
  std::uint32_t version_ = 0;
  bool started_ = false;
  bool in_process_ = false;
};

// Returns false at the end of the input. Unlike std::getline, it stops at the limit.
bool read_line(std::istream& in, std::string& line, bool& terminated) {
  line.clear();
  for (std::array<char, 4096> piece;; in.clear()) {  // NOLINT(cppcoreguidelines-pro-type-member-init)
    in.getline(piece.data(), piece.size());
    terminated = in.good();
    line.append(piece.data(), static_cast<std::size_t>(in.gcount()) - (terminated ? 1 : 0));
    if (line.size() > line_limit) throw FormatError("longer than the limit of " + format_size(line_limit));
    if (terminated || in.eof() || in.bad()) return terminated || !line.empty();
  }
}

}  // namespace

void write_log_header(std::ostream& out, std::size_t processes, std::optional<Ending> ending,
                      std::vector<Unchecked> unchecked) {
  write_line(out, LogHeader{log_version, processes, ending, std::move(unchecked)});
}

void write_log_process(std::ostream& out, const std::filesystem::path& journal, const ProcessRecord& record) {
  write_line(out, LogProcess{record.process, record.exited, record.cut, record.open_calls, record.still_running,
                             record.exit_status});
  std::optional<ValueSharer> sharer;
  if (is_of_deep_run(events_beside(journal))) sharer.emplace(out);
  const auto write = [&](const std::string& line) {
    if (sharer) return sharer->write(line);
    out << line << '\n';
  };
  for (const auto& [id, site] : record.sites) write(encode<LogFraming>(LogSite{id, site}));
  // The file ends in reserved zeros, perhaps after part of a line. Neither has a line end.
  std::ifstream events(events_beside(journal));
  for (std::string line; std::getline(events, line) && !events.eof();) write(line);
  write_line(out, LogEnd{});
}

void remove_events(const std::filesystem::path& journal) { std::filesystem::remove(events_beside(journal)); }

LogEnding read_log(std::istream& in, const LogVisitor& visitor) {
  LogReader reader(visitor);
  std::string line;
  bool whole = true;
  for (std::uint64_t number = 1;; number++) {
    bool terminated = true;
    try {
      if (!read_line(in, line, terminated)) break;
      if (number == 1) line = std::string(without_byte_order_mark(line));
      if (!trim(line).empty()) reader.take(trim(line));
    } catch (const FormatError& error) {
      whole = false;
      if (!terminated && reader.started() && line.size() < line_limit) break;
      throw FormatError(formatted("line {}: {}", number, error.what()));
    }
  }
  if (!reader.started()) throw FormatError("not a cuaudit log: the file is empty");
  reader.announce();
  if (reader.in_process()) return LogEnding::cut_inside_process;
  return whole && !reader.expects_process() ? LogEnding::whole : LogEnding::cut_between_processes;
}

}  // namespace cuaudit::journal
