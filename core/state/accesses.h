// The latest queued work that touches one buffer and may still be running.
#pragma once

#include <string_view>
#include <vector>

#include "core/model/facts.h"
#include "core/state/streams.h"

namespace cuaudit::state {

using facts::Accessor;

struct Access {
  Accessor by{};
  bool writes = false;            // for a kernel: may write
  bool certain = true;            // false where `range` is wider than the bytes touched, or the direction is a guess
  Range range;                    // for a kernel: one byte, where its argument points
  Address slice_end{UINT64_MAX};  // for a kernel: the end of a copy in its stream that begins there
  Epoch epoch;
  std::uint32_t thread = 0;
  SiteId site = SiteId::none;
  std::string_view kernel;
};

// Whether the access is known to be able to write those bytes. A kernel's argument has no extent, so it reaches from
// where it points to the end of its slice, or else of its buffer.
inline bool can_write(const Access& access, Range range) {
  if (access.by != Accessor::kernel) return access.writes && access.range.overlaps(range);
  return access.writes && access.range.begin < range.end() && range.begin < access.slice_end;
}

// Some may have ended already.
class Accesses {
 public:
  static constexpr std::size_t limit = 16;

  // `stream` is the one that the access is queued on.
  void add(const Access& access, const Streams& streams, const Stream& stream);
  // A loop gives a buffer to one kernel after another. If the only access is a kernel's in that stream, with that
  // argument, the new one simply takes its place. Null otherwise.
  Access* replaced_by_kernel(StreamId stream, Address argument, bool writes) {
    const bool is_same = only_kernels_of_ == stream && list_.size() == 1 && list_[0].range.begin == argument &&
                         list_[0].writes == writes;
    return is_same ? list_.data() : nullptr;
  }

  [[nodiscard]] auto begin() const { return list_.begin(); }
  [[nodiscard]] auto end() const { return list_.end(); }
  // Whether all are kernels of one stream.
  [[nodiscard]] bool only_kernels() const { return only_kernels_of_ != StreamId::none; }
  // The latest write for which there was no room. Until it has ended, a mismatch is not certainly the fault of its
  // copy.
  [[nodiscard]] Epoch dropped_write() const { return dropped_write_; }

 private:
  std::vector<Access> list_;  // a ring, once it is full
  std::uint32_t oldest_ = 0;
  StreamId only_kernels_of_ = StreamId::none;
  Epoch dropped_write_;
};

}  // namespace cuaudit::state
