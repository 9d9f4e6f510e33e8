// The copies that have no verdict yet, and the work that may race with them.
#pragma once

#include <unordered_map>

#include <span>
#include <unordered_set>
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
  bool raced = false;        // work that was given an end may have written it while the digests were taken
  bool maybe_raced = false;  // so might work that was not given it

  bool reused = false;  // another download to its destination was queued before any wait for it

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

  // Whether the program learns of this download's end, or of others from its site, by polling the destination.
  [[nodiscard]] bool is_polled(const PendingCopy& copy) const {
    return copy.reused || polled_sites_.contains(copy.site);
  }
  void note_polled(SiteId site) { polled_sites_.insert(site); }

  // Empty for a copy that is not pending.
  std::optional<PendingCopy> close(CopyId id, Buffers& buffers);

  [[nodiscard]] const PendingCopy* find(CopyId id) const;
  [[nodiscard]] std::uint64_t verified_uploads(SiteId site) const;
  void count_verified_upload(SiteId site) { verified_uploads_[site]++; }

 private:
  std::unordered_map<CopyId, PendingCopy> copies_;
  std::unordered_map<SiteId, std::uint64_t> verified_uploads_;
  std::unordered_set<SiteId> polled_sites_;
};

}  // namespace cuaudit::state
