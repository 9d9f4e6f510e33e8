#include "core/journal/writer.h"

#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <system_error>

#include "core/journal/codec.h"
#include "core/journal/registry.h"
#include "core/model/format.h"
#include "core/platform/startup.h"

namespace cuaudit::journal {
namespace {

constexpr std::size_t growth = 65536;

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

EntryHead& head_of(std::byte* payload) { return *reinterpret_cast<EntryHead*>(payload - sizeof(EntryHead)); }

template <class Cell>
Cell& cell_at(std::vector<Cell>& cells, std::size_t index) {
  if (index >= cells.size()) cells.resize(index + 1);
  return cells[index];
}

}  // namespace

// Containers share host names and process ids, and `exec` keeps both, so the clock is part of the name.
std::string unique_name() {
  utsname system{};
  uname(&system);
  std::string host = static_cast<const char*>(system.nodename);
  std::replace(host.begin(), host.end(), '/', '_');
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return formatted("{:016x}-{}-{}{}", std::chrono::nanoseconds(now).count(), host, getpid(), journal_extension);
}

Writer::Writer(const std::filesystem::path& folder, const std::string& name)
    : path_(std::filesystem::absolute(folder) / name) {
  register_process(path_);
  // The file takes its real name only once it has a header, so a kill never leaves a journal that cannot be read.
  const std::filesystem::path draft = std::filesystem::path(path_).replace_extension(draft_extension);
  create_private(draft);
  try {
    reserve(draft, 0, growth);
    mapping_ = Mapping(draft, 0, size_limit);
  } catch (const std::system_error&) {
    std::error_code ignored;
    std::filesystem::rename(draft, std::filesystem::path(path_).replace_extension(unwritten_extension), ignored);
    throw;
  }
  reserved_ = growth;
  header().magic = magic;
  header().version = version;
  header().pid = getpid();
  header().used = header_size;
  header().memory = {};
  std::filesystem::rename(draft, path_);
}

std::byte* Writer::append(Kind kind, std::string_view payload) {
  const std::size_t start = header().used;
  const std::size_t end = start + entry_size(payload.size());
  if (!full_ && end > reserved_) {
    const std::size_t wanted = (end + growth - 1) / growth * growth;
    try {
      full_ = wanted > size_limit;
      if (!full_) reserve(path_, reserved_, wanted - reserved_);
      reserved_ = wanted;
    } catch (const std::system_error&) {
      full_ = true;
    }
  }
  if (full_) {
    mark_cut();
    return nullptr;
  }
  std::byte* entry = mapping_.bytes().data() + start;
  const EntryHead head{kind, static_cast<std::uint32_t>(payload.size())};
  std::memcpy(entry, &head, sizeof head);
  std::memcpy(entry + sizeof head, payload.data(), payload.size());
  store_shared(header().used, end);
  return entry + sizeof head;
}

template <class Plain>
void Writer::update(std::byte*& cell, Kind kind, const Plain& value) {
  if (cell == nullptr) {
    cell = append(kind, bytes_of(value));
  } else {
    std::memcpy(cell, &value, sizeof value);
  }
}

void Writer::put(const ProcessInfo& process) { append(Kind::process, encode(process)); }

void Writer::add(const Module& module) {
  append(Kind::module, module.build_id + '\0' + module.path);
  const bool is_program = module.path == platform::program_file() && getauxval(AT_BASE) != 0;
  register_module(path_, module.path, is_program ? "/proc/self/exe" : module.path);
}

void Writer::add(const Stack& stack) { append(Kind::stack, encode(stack)); }

std::string Writer::add_cubin(std::span<const std::uint8_t> cubin) {
  if (cubin_bytes_ + cubin.size() > cubin_size_limit) return {};
  const auto file = std::filesystem::path(path_).replace_extension(formatted("{}{}", ++cubins_, cubin_extension));
  try {
    create_private(file);
    reserve(file, 0, cubin.size());
    std::memcpy(Mapping(file, 0, cubin.size()).bytes().data(), cubin.data(), cubin.size());
  } catch (const std::system_error&) {
    return {};
  }
  cubin_bytes_ += cubin.size();
  return file.filename();
}

// A finding can change any number of times without growing the journal, and a kill never leaves it half written.
void Writer::put(const Finding& finding) {
  constexpr std::size_t room_to_grow = 64;
  auto& [first, current, spare] = cell_at(findings_, raw(finding.id));
  std::string payload = std::string(bytes_of(finding.count)) + encode(finding);
  std::byte* entry = spare;
  if (entry != nullptr && payload.size() <= head_of(entry).size) {
    payload.resize(head_of(entry).size, ' ');
    std::memcpy(entry, payload.data(), payload.size());
    store_shared(head_of(entry).kind, Kind::finding);
  } else {
    entry = append(Kind::finding, payload.append(first != nullptr ? room_to_grow : 0, ' '));
    if (entry == nullptr) return;
  }
  if (current != first) store_shared(head_of(spare = current).kind, Kind::superseded);
  if (first == nullptr) first = entry;
  current = entry;
}

void Writer::put_count(FindingId finding, std::uint64_t count) {
  if (std::byte* cell = cell_at(findings_, raw(finding)).current) std::memcpy(cell, &count, sizeof count);
}

void Writer::add(const Unchecked& unchecked) {
  std::uint64_t count = 0;
  std::byte*& cell = unchecked_counts_[{unchecked.omission, unchecked.reason}];
  if (cell == nullptr) cell = append(Kind::unchecked, std::string(bytes_of(count)) + encode(unchecked));
  if (cell == nullptr) return;
  std::memcpy(&count, cell, sizeof count);
  count += unchecked.count;
  std::memcpy(cell, &count, sizeof count);
}

void Writer::put(const CopyStats& stats) { update(cell_at(counters_, stats.index), Kind::stats, stats); }

void Writer::put(const CopyValues& values) { update(cell_at(values_, values.index), Kind::values, values); }

void Writer::put(const KernelLaunches& launches) {
  update(cell_at(launches_, raw(launches.kernel)), Kind::launches, launches);
}

void Writer::put(const BufferHistory& history) { update(histories_[history.id], Kind::history, history); }

}  // namespace cuaudit::journal
