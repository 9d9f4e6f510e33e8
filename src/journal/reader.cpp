#include "journal/reader.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <system_error>

#include "journal/codec.h"
#include "journal/format.h"
#include "model/format.h"
#include "model/text.h"

namespace cuaudit::journal {
namespace {

template <class Plain>
Plain plain(std::string_view bytes) {
  if (bytes.size() < sizeof(Plain)) throw FormatError("a record is too short");
  Plain value;
  std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  return value;
}

CopyTally checked(const CopyTally& tally) {
  if (!is_valid(tally.direction) || tally.sample_size > CopyTally::sample_limit) {
    throw FormatError("a tally of copies is damaged");
  }
  return tally;
}

BufferStory checked(const BufferStory& story) {
  const bool steps_valid = std::all_of(story.steps.begin(), story.steps.end(), [](const Step& step) {
    return is_valid(step.action) && is_valid(step.verdict);
  });
  if (!steps_valid || !is_valid(story.memory) || story.step_count > BufferStory::step_limit) {
    throw FormatError("the story of a buffer is damaged");
  }
  return story;
}

void add_finding(Ledger& ledger, std::string_view payload) {
  const auto count = plain<std::uint64_t>(payload);
  auto finding = decode<Finding>(payload.substr(sizeof count));
  finding.count = count;
  if (finding.id == FindingId::none || raw(finding.id) > ledger.findings.size() + 1) {
    throw FormatError("findings are out of order");
  }
  if (raw(finding.id) > ledger.findings.size()) ledger.findings.emplace_back();
  ledger.findings[raw(finding.id) - 1] = std::move(finding);
}

void add_record(Ledger& ledger, Kind kind, std::string_view payload) {
  switch (kind) {
    case Kind::process:
      ledger.process = decode<ProcessInfo>(payload);
      return;
    case Kind::module: {
      const auto [build_id, path] = split_once(payload, '\0');
      ledger.modules.push_back({std::string(path), std::string(build_id)});
      return;
    }
    case Kind::stack:
      ledger.stacks.emplace(static_cast<SiteId>(ledger.stacks.size() + 1), decode<Stack>(payload));
      return;
    case Kind::finding:
      add_finding(ledger, payload);
      return;
    case Kind::tally:
      ledger.copies.push_back(checked(plain<CopyTally>(payload)));
      return;
    case Kind::story: {
      const BufferStory story = checked(plain<BufferStory>(payload));
      ledger.buffers[story.id] = story;
      return;
    }
  }
  throw FormatError(formatted("a record is of unknown kind {}", raw(kind)));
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

void add_open_calls(Ledger& ledger, const Header& header) {
  for (const ThreadSlot& slot : header.threads) {
    const auto stack = ledger.stacks.find(slot.site);
    if (stack == ledger.stacks.end()) continue;
    const std::string& api = stack->second.api;
    ledger.open_calls.push_back({api == "__cudaPushCallConfiguration" ? "a kernel launch" : api, slot.site});
  }
}

void refuse_oversized(std::uintmax_t size) {
  if (size > size_limit) throw FormatError("larger than a journal's limit of " + format_size(size_limit));
}

}  // namespace

bool is_unwritten(const std::filesystem::path& journal) { return journal.extension() == unwritten_extension; }

std::vector<std::filesystem::path> journals_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if ((entry.path().extension() == journal_extension || is_unwritten(entry.path())) && entry.is_regular_file())
      files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

Ledger parse_journal(std::span<const std::byte> bytes) {
  refuse_oversized(bytes.size());
  const std::string_view file(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const Header header = read_header(file);
  Ledger ledger{.exited = header.exited != 0, .totals = header.totals, .memory = header.memory};
  ledger.process.pid = header.pid;

  const std::size_t end = std::min<std::size_t>(header.used, file.size());
  std::size_t at = header_size;
  while (at + sizeof(RecordHead) <= end) {
    const auto head = plain<RecordHead>(file.substr(at));
    if (at + record_size(head.size) > end) break;
    add_record(ledger, head.kind, file.substr(at + sizeof head, head.size));
    at += record_size(head.size);
  }
  ledger.cut = header.cut != 0 || at != header.used || file.size() < header_size;
  add_open_calls(ledger, header);
  return ledger;
}

Ledger read_journal(const std::filesystem::path& file) {
  try {
    const std::uintmax_t size = std::filesystem::file_size(file);
    refuse_oversized(size);
    std::vector<char> bytes(size);
    std::ifstream in(file, std::ios::binary);
    if (!in.read(bytes.data(), static_cast<std::streamsize>(size))) {
      throw std::system_error(errno, std::generic_category(), file.string());
    }
    return parse_journal(std::as_bytes(std::span(bytes)));
  } catch (const FormatError& error) {
    throw FormatError(file.string() + ": " + error.what());
  }
}

}  // namespace cuaudit::journal
