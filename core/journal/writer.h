// Writes one process's journal into a shared mapping, so that it survives any end of the process.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/journal/format.h"
#include "core/journal/mapping.h"
#include "core/model/process_record.h"

namespace cuaudit::journal {

// A name for this process's journal that no other process or host picks.
std::string unique_name();

// The caller serialises all calls but `set_open_call` and `mark_*`. When room runs out the journal is marked as cut,
// and values that already have an entry go on being updated.
class Writer final : public RecordSink {
 public:
  // Throws std::system_error.
  explicit Writer(const std::filesystem::path& folder, const std::string& name = unique_name());

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  void put(const ProcessInfo& process);
  void add(const Module& module);
  void add(const Stack& stack);
  // Returns the name of a new file beside the journal; empty if there is no room.
  std::string add_cubin(std::span<const std::uint8_t> cubin);

  void put(const Finding& finding) override;
  void put_count(FindingId finding, std::uint64_t count) override;
  void put_last_failure(FindingId finding) override { header().last_failure = finding; }
  void add_kernel(std::string_view name) override { append(Kind::kernel, name); }
  void put(const RunningLaunches& running) override { header().running = running; }
  void put(const KernelLaunches& launches) override;
  void put(const CopyStats& stats) override;
  void put(const CopyValues& values) override;
  void put(const BufferHistory& history) override;
  void put(const MemoryCurve& curve) override { header().memory = curve; }
  void put(const Totals& totals) override { header().totals = totals; }
  void add(const Unchecked& unchecked) override;
  void withdraw(const Unchecked& unchecked) override { add({unchecked.omission, unchecked.reason, -unchecked.count}); }

  void set_open_call(std::uint32_t thread, SiteId site) {
    store_shared(header().threads[thread % header().threads.size()].site, site);
  }
  void mark_exited(int status) {
    header().exit_status = status & 0xFF;
    store_shared(header().exited, 1);
  }
  void mark_cut() { store_shared(header().cut, 1); }

  Header& header() { return *reinterpret_cast<Header*>(mapping_.bytes().data()); }

 private:
  // The payloads of a finding. Its first entry stays, since it gives the finding its place. Two more take turns.
  struct FindingEntries {
    std::byte *first = nullptr, *current = nullptr, *spare = nullptr;
  };

  // Returns the payload's place, or null if there is no room.
  std::byte* append(Kind kind, std::string_view payload);
  template <class Plain>
  void update(std::byte*& cell, Kind kind, const Plain& value);

  std::filesystem::path path_;
  Mapping mapping_;
  std::size_t reserved_ = 0;
  bool full_ = false;
  std::size_t cubins_ = 0, cubin_bytes_ = 0;
  std::vector<FindingEntries> findings_;
  std::vector<std::byte*> counters_;
  std::vector<std::byte*> values_;
  std::vector<std::byte*> launches_;
  std::unordered_map<BufferId, std::byte*> histories_;
  std::map<std::pair<Omission, std::string>, std::byte*> unchecked_counts_;
};

}  // namespace cuaudit::journal
