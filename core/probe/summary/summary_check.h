// The readings of one call's watches, taken by the summary kernel in the call's stream.
#pragma once

#include <functional>
#include <span>

#include "core/probe/summary/jobs.h"
#include "core/probe/verify/pending_check.h"
#include "core/probe/verify/scratch.h"

namespace cuaudit::probe {

class SummaryCheck final : public PendingCheck {
 public:
  using Deliver = std::function<void(std::vector<Reading>, bool whole)>;

  SummaryCheck(std::shared_ptr<Scratch> scratch, CUstream stream, bool with_figures)
      : scratch_(std::move(scratch)), stream_(stream), with_figures_(with_figures) {}

  // Queues the readings that are due before the call, or after it. `free_a_block` is asked when pinned memory has run
  // out, and says whether it is worth another try.
  void queue(std::span<const Watch> watches, bool after, FunctionRef<bool()> free_a_block);
  void deliver_to(Deliver deliver) { deliver_ = std::move(deliver); }

  [[nodiscard]] bool ready() const override;
  [[nodiscard]] unsigned operations() const override { return static_cast<unsigned>(launches_.size()); }
  [[nodiscard]] InStream in_stream() const override {
    return launches_.empty() ? InStream::nothing : InStream::summary;
  }
  void finish(Complete complete) override;

 private:
  struct Queued {
    ~Queued();

    std::shared_ptr<Scratch> scratch;  // set once it is queued
    Block results;
    bool after = false;
    SummaryArguments arguments{};
    std::vector<std::uint16_t> watches;  // one for each job

    [[nodiscard]] Tally& tally(std::size_t job) const { return reinterpret_cast<Tally*>(results.get())[job]; }
    [[nodiscard]] bool is_done() const;
  };

  void launch(std::shared_ptr<Queued> queued, FunctionRef<bool()> free_a_block);

  std::shared_ptr<Scratch> scratch_;
  CUstream stream_;
  bool with_figures_;
  std::size_t wanted_ = 0;  // readings
  std::vector<std::shared_ptr<Queued>> launches_;
  Deliver deliver_;
};

}  // namespace cuaudit::probe
