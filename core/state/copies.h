// The copies that have no verdict yet, and the work that may race with them.
#pragma once

#include <unordered_map>

#include <span>
#include "core/state/work.h"

namespace cuaudit::state {

// Work that races with a copy does not restore this many bytes exactly, so an unchanged destination is no accident.
inline constexpr Bytes min_size_for_certain_noop = 1024;

struct PendingCopy {
  Api api{};
  SiteId site = SiteId::none;
  Epoch epoch;
  std::uint32_t thread = 0;
  std::uint32_t stats_index = 0;
  Bytes bytes = 0;
  Direction direction{};
  Range to, from;
  BufferId to_buffer = BufferId::none, from_buffer = BufferId::none;
  bool asynchronous = false;
  bool in_graph = false;
  bool injected = false;
  bool reachable = false;    // an end can be written by a kernel that is not given it
  bool raced = false;        // other work was able to write an end while the digests were taken
  bool maybe_raced = false;  // other work might have, through a pointer that is not known to reach it

  bool polled =
      false;  // it is one of several downloads to one place with no wait between, so the host may poll and clear it

  [[nodiscard]] bool is_pinned_download() const {
    return asynchronous && !in_graph && direction == Direction::download && to_buffer != BufferId::none;
  }
  [[nodiscard]] bool may_have_raced(const Streams& streams) const {
    return maybe_raced || streams.queued_beside(reachable ? Queued::kernel : Queued::unbounded_write, epoch);
  }
  [[nodiscard]] BufferId device_buffer() const { return direction == Direction::download ? from_buffer : to_buffer; }
};

// Whether the ends differ with nothing to show that the source changed. Unless raced, the copy itself is to blame.
inline bool may_have_gone_wrong(const PendingCopy& copy, const Completion& completion, Verdict verdict) {
  return verdict == Verdict::mismatch || (verdict == Verdict::raced && !copy.in_graph && !completion.source_changed());
}

// Whether work that is not ordered with the call is known to be able to write the end, or only might.
facts::Race race_at(const Call& call, const Stream& stream, const Streams& streams, const BoundEndpoint& end);

Verdict verdict_of(const PendingCopy& copy, const Completion& completion, const Streams& streams);

class PendingCopies {
 public:
  // Before the transfer's own accesses are added to its buffers.
  void open(CopyId id, const Call& call, const Transfer& transfer, const Stream& stream, const Streams& streams,
            Tick now, std::uint32_t stats_index);
  // After them.
  void attach(CopyId id, Buffer& buffer);
  // Marks the buffer's copies that the new access, queued on `stream`, may race with.
  void note_access(Buffer& buffer, const Access& access, const Call& call, const Stream& stream,
                   const Streams& streams);
  // A download to that range is being queued. Only the buffer's latest copies and the held ones are compared with it.
  void note_reuse(const Buffer& buffer, Range range, std::span<const Completion> held, const Streams& streams);

  // Empty for a copy that is not pending.
  std::optional<PendingCopy> close(CopyId id, Buffers& buffers);

  [[nodiscard]] const PendingCopy* find(CopyId id) const;

 private:
  std::unordered_map<CopyId, PendingCopy> copies_;
  std::unordered_map<SiteId, Epoch> polled_;  // the latest such download of each site
};

}  // namespace cuaudit::state
