// One call's scans, taken by the summary kernel.
#pragma once

#include <functional>
#include <span>

#include "core/model/summary.h"
#include "core/probe/verify/pending_check.h"
#include "core/probe/verify/probe_stream.h"

namespace cuaudit::probe {

class SummaryCheck final : public PendingCheck {
 public:
  using Deliver = std::function<void(std::vector<ScanResult>, bool whole)>;

  SummaryCheck(std::vector<ScanRequest> scans, bool with_statistics)
      : scans_(std::move(scans)), with_statistics_(with_statistics) {}

  // Queues the scans that are due before the call, or after it. `free_a_block` is asked when pinned memory has
  // run out, and says whether it is worth another try.
  void queue(bool after, ProbeStream& stream, FunctionRef<bool()> free_a_block);
  void deliver_to(Deliver deliver) { deliver_ = std::move(deliver); }
  // Before those behind the call are queued.
  void add(std::span<const ScanRequest> scans) { scans_.insert(scans_.end(), scans.begin(), scans.end()); }

  // Of the latest kernel. It can outlast this object.
  [[nodiscard]] std::function<bool()> latest_has_run() const;

  [[nodiscard]] bool ready() const override;
  [[nodiscard]] unsigned operations() const override { return operations_; }
  void finish(Complete complete) override;

 private:
  struct Queued {
    ~Queued();

    std::shared_ptr<Scratch> scratch;  // set once it is queued
    std::shared_ptr<Gate> gate;        // null if it is in the program's stream
    Block results;
    bool after = false;
    SummaryArguments arguments{};
    std::vector<std::uint16_t> scans;  // one for each job

    [[nodiscard]] Tally& tally(std::size_t job) const { return reinterpret_cast<Tally*>(results.get())[job]; }
    [[nodiscard]] bool is_done() const;
    [[nodiscard]] bool is_abandoned() const { return gate != nullptr && gate->is_abandoned(); }
  };

  void launch(std::shared_ptr<Queued> queued, ProbeStream& stream, FunctionRef<bool()> free_a_block);

  std::vector<ScanRequest> scans_;
  bool with_statistics_;
  unsigned operations_ = 0;
  std::vector<std::shared_ptr<Queued>> launches_;
  Deliver deliver_;
};

}  // namespace cuaudit::probe
