// Migrates the --deep logs of version 1, in which cuaudit waited for each kernel and compared snapshots of its buffers.
#pragma once

#include <functional>
#include <map>

#include "core/model/event.h"

namespace cuaudit::journal {

// The fields of such a log's lines that later versions do not have.
struct SnapshotFields {
  struct Change {
    Address buffer{};
    std::vector<Range> changed;
  };
  struct OfLaunch {
    std::optional<Status> outcome;  // of the wait for the kernel
    std::optional<std::vector<Change>> effects;
  };

  bool snapshots = false;  // of the conditions
  OfLaunch operation;
};

// Turns the snapshots of one process into the summaries that would have shown the same.
class SnapshotMigration {
 public:
  explicit SnapshotMigration(std::function<void(const Event&)> emit) : emit_(std::move(emit)) {}

  void take(Event event, std::string_view line);

 private:
  struct Buffer {
    Range range;
    std::vector<Range> written;
    std::uint32_t version = 0;  // stands in for the hash of its contents
  };

  void take_call(Call& call, const SnapshotFields::OfLaunch& stored);
  void add_snapshots(Call& call, const SnapshotFields::OfLaunch& stored, ScanResults& scan_results);
  void add_download(Call& call, const Copy& copy, ScanResults& scan_results);
  void note_write(Range range);
  Buffer* buffer_at(Address address);

  std::function<void(const Event&)> emit_;
  Conditions conditions_;
  Tick calls_ = 0;
  std::map<Address, Buffer> buffers_;
};

}  // namespace cuaudit::journal
