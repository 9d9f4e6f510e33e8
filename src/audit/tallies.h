// The counters of a process: calls, copies by site and verdict, and device memory over time.
#pragma once

#include <map>
#include <vector>

#include "model/event.h"
#include "model/ledger.h"

namespace cuaudit::audit {

class Tallies {
 public:
  explicit Tallies(LedgerSink& sink) : sink_(sink) {}

  void count_call(const Call& call);
  void allocated(Bytes bytes, Tick now);
  void freed(Bytes bytes, Tick now);

  // Counts a copy as unfinished, and returns its tally's index.
  std::uint32_t open_copy(SiteId site, Direction direction, Bytes bytes);
  void close_copy(std::uint32_t index, Bytes bytes, Verdict verdict, const Completion& evidence);

  [[nodiscard]] std::uint64_t verified_at(SiteId site, Direction direction) const;

 private:
  void sample(Bytes in_use, Tick now);

  LedgerSink& sink_;
  Totals totals_;
  MemoryCurve curve_;
  Bytes in_use_ = 0;
  std::map<std::pair<SiteId, Direction>, std::uint32_t> indices_;
  std::vector<CopyTally> copies_;
};

}  // namespace cuaudit::audit
