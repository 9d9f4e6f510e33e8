// The counters of a process: calls, copies by site and verdict, and device memory over time.
#pragma once

#include <map>
#include <vector>

#include "core/model/event.h"
#include "core/model/process_record.h"

namespace cuaudit::state {

class Counters {
 public:
  explicit Counters(RecordSink& sink) : sink_(sink) {}

  void count_call(const Call& call, bool ran);
  void count_captured_launch() { totals_.captured_launches++; }
  void count_fault(std::uint64_t not_started, std::uint64_t undecided);
  void count_trace(bool of_new_kernel);
  void count_untyped_buffer() { totals_.untyped_buffers++; }
  void allocated(Bytes bytes, Tick now);
  void freed(Bytes bytes, Tick now);

  // Counts a copy as unfinished, and returns the index of its site's CopyStats.
  std::uint32_t open_copy(SiteId site, Direction direction, Bytes bytes);
  void count_captured_copies(SiteId site, Direction direction, std::uint64_t copies, Bytes bytes);
  void close_copy(std::uint32_t index, Bytes bytes, Verdict verdict, const Completion& evidence);
  // Of the copies that have that index.
  void set_values(std::uint32_t index, Element element, const Copy* copy = nullptr);

 private:
  void sample(Bytes in_use, Tick now);

  RecordSink& sink_;
  Totals totals_;
  MemoryCurve curve_;
  Bytes in_use_ = 0;
  std::map<std::pair<SiteId, Direction>, std::uint32_t> indices_;
  std::vector<CopyStats> copies_;
};

}  // namespace cuaudit::state
