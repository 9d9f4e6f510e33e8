#include "core/journal/reader.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <system_error>

#include "core/journal/codec.h"
#include "core/journal/format.h"
#include "core/journal/version_1.h"
#include "core/journal/version_2.h"
#include "core/model/format.h"
#include "core/model/text.h"

namespace cuaudit::journal {
namespace {

template <class Plain>
Plain plain(std::string_view bytes) {
  if (bytes.size() < sizeof(Plain)) throw FormatError("an entry is too short");
  Plain value;
  std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  return value;
}

CopyStats checked(const CopyStats& stats) {
  if (!is_valid(stats.direction) || stats.sample_size > CopyStats::sample_limit) {
    throw FormatError("the statistics of copies are damaged");
  }
  return stats;
}

BufferHistory checked(const BufferHistory& history) {
  const bool steps_valid = std::all_of(history.steps.begin(), history.steps.end(), [](const Step& step) {
    return is_valid(step.action) && is_valid(step.verdict);
  });
  if (!steps_valid || !is_valid(history.memory) || history.step_count > BufferHistory::step_limit) {
    throw FormatError("the history of a buffer is damaged");
  }
  return history;
}

void add_finding(ProcessRecord& record, std::string_view payload, std::uint32_t file_version) {
  const auto count = plain<std::uint64_t>(payload);
  auto finding = decode<Finding>(payload.substr(sizeof count));
  finding.count = count;
  if (file_version == 1) add_version_1_fields(finding, decode<FindingV1>(payload.substr(sizeof count)));
  if (finding.id == FindingId::none || raw(finding.id) > record.findings.size() + 1) {
    throw FormatError("findings are out of order");
  }
  if (raw(finding.id) > record.findings.size()) record.findings.emplace_back();
  record.findings[raw(finding.id) - 1] = std::move(finding);
}

void add_stack(ProcessRecord& record, Stack stack) {
  if (const auto native = record.stacks.find(stack.native); native != record.stacks.end()) {
    stack.api = native->second.api;
    stack.from_callback = native->second.from_callback;
    stack.frames = native->second.frames;
    if (!stack.label.text.empty()) {
      stack.python = native->second.python;
      stack.test = native->second.test;
    }
  }
  record.stacks.emplace(static_cast<SiteId>(record.stacks.size() + 1), std::move(stack));
}

void add_entry(ProcessRecord& record, Kind kind, std::string_view payload, std::uint32_t file_version) {
  switch (kind) {
    case Kind::superseded:
      return;
    case Kind::process:
      record.process = decode<ProcessInfo>(payload);
      return;
    case Kind::module: {
      const auto [build_id, path] = split_once(payload, '\0');
      record.modules.push_back({std::string(path), std::string(build_id)});
      return;
    }
    case Kind::stack:
      add_stack(record, decode<Stack>(payload));
      return;
    case Kind::finding:
      add_finding(record, payload, file_version);
      return;
    case Kind::unchecked: {
      const auto count = plain<std::uint64_t>(payload);
      if (count != 0) record.unchecked.emplace_back(decode<Unchecked>(payload.substr(sizeof count))).count = count;
      return;
    }
    case Kind::kernel:
      record.kernels.emplace_back(payload);
      return;
    case Kind::stats:
      record.copies.push_back(checked(plain<CopyStats>(payload)));
      return;
    case Kind::launches: {
      const auto launches = plain<KernelLaunches>(payload);
      record.launches[launches.kernel] = launches.count;
      return;
    }
    case Kind::values: {
      const auto values = plain<CopyValues>(payload);
      if (!is_valid(values.element)) throw FormatError("the values of copies are damaged");
      record.values[values.index] = values;
      return;
    }
    case Kind::history: {
      const BufferHistory history = checked(plain<BufferHistory>(payload));
      record.buffers[history.id] = history;
      return;
    }
  }
  throw FormatError(formatted("an entry is of unknown kind {}", raw(kind)));
}

Header read_header(std::string_view bytes) {
  if (!bytes.starts_with(std::string_view(magic.data(), magic.size()))) throw FormatError("not a cuaudit journal");
  Header header{};
  std::memcpy(static_cast<void*>(&header), bytes.data(), std::min(bytes.size(), sizeof header));
  if (header.version > version) {
    throw FormatError(formatted("journal version {} is newer than this cuaudit reads ({})", header.version, version));
  }
  if (header.memory.sample_count > MemoryCurve::sample_limit) throw FormatError("the header is damaged");
  return header;
}

void add_open_calls(ProcessRecord& record, const Header& header) {
  for (const ThreadSlot& slot : header.threads) {
    const auto stack = record.stacks.find(slot.site);
    if (stack == record.stacks.end()) continue;
    const std::string& api = stack->second.api;
    record.open_calls.push_back({api == "__cudaPushCallConfiguration" ? "a kernel launch" : api, slot.site});
  }
}

void refuse_oversized(std::uintmax_t size) {
  if (size > size_limit) throw FormatError("larger than a journal's limit of " + format_size(size_limit));
}

}  // namespace

bool is_unwritten(const std::filesystem::path& journal) { return journal.extension() == unwritten_extension; }

std::vector<std::filesystem::path> journals_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  if (!std::filesystem::exists(folder)) return files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if ((entry.path().extension() == journal_extension || is_unwritten(entry.path())) && entry.is_regular_file())
      files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

void remove_journal(const std::filesystem::path& journal) {
  std::error_code ignored;
  std::filesystem::remove(journal, ignored);
  for (std::size_t number = 1;; number++) {
    const auto cubin = std::filesystem::path(journal).replace_extension(formatted("{}{}", number, cubin_extension));
    if (!std::filesystem::remove(cubin, ignored)) return;
  }
}

ProcessRecord parse_journal(std::span<const std::byte> bytes) {
  refuse_oversized(bytes.size());
  const std::string_view file(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const Header header = read_header(file);
  ProcessRecord record{.exited = header.exited != 0,
                       .exit_status = header.exit_status,
                       .totals = header.totals,
                       .memory = header.memory,
                       .last_failure = header.last_failure,
                       .running = header.running};
  record.process.pid = header.pid;

  const std::size_t end = std::min<std::size_t>(header.used, file.size());
  std::size_t at = header_size;
  while (at + sizeof(EntryHead) <= end) {
    const auto head = plain<EntryHead>(file.substr(at));
    if (at + entry_size(head.size) > end) break;
    add_entry(record, head.kind, file.substr(at + sizeof head, head.size), header.version);
    at += entry_size(head.size);
  }
  record.cut = header.cut != 0 || at != header.used || file.size() < header_size;
  add_open_calls(record, header);
  if (header.version == 1) migrate_version_1(record);
  if (header.version <= 2) migrate_version_2(record);
  return record;
}

ProcessRecord read_journal(const std::filesystem::path& file) {
  try {
    const std::uintmax_t size = std::filesystem::file_size(file);
    refuse_oversized(size);
    std::vector<char> bytes(size);
    std::ifstream in(file, std::ios::binary);
    if (!in.read(bytes.data(), static_cast<std::streamsize>(size))) {
      throw std::system_error(errno, std::generic_category(), file.string());
    }
    ProcessRecord record = parse_journal(std::as_bytes(std::span(bytes)));
    for (auto& [id, stack] : record.stacks) {
      if (stack.code && !stack.code->cubin.empty())
        stack.code->cubin = file.parent_path() / std::filesystem::path(stack.code->cubin).filename();
    }
    return record;
  } catch (const FormatError& error) {
    throw FormatError(file.string() + ": " + error.what());
  }
}

}  // namespace cuaudit::journal
