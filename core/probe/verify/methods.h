// Chooses how each end of a copy is hashed, so that no probe faults and none can hold up the program for ever.
#pragma once

#include <array>
#include <optional>
#include <span>

#include <algorithm>
#include "core/model/copy_stats.h"
#include "core/probe/verify/digest_task.h"
#include "core/state/hazards.h"

namespace cuaudit::probe {

// What is known of a copy as it is queued.
struct CopyContext {
  CUstream stream = nullptr;
  bool asynchronous = false;
  state::StreamHazards hazards;
  bool source_stable = true;          // no queued work may write a host source
  bool after_the_fact = false;        // the copy is a node of a graph that has just been launched
  bool may_stage_late = false;        // pageable memory may be used after the call has returned
  bool nothing_can_overtake = false;  // see placement_for
  bool kernel_may_be_late = false;    // so the copy engine and the host are tried first
  bool waits_for_peer_copy = false;   // the host is to wait, so that the other context cannot change its end first
  bool keep_sample = false;
  bool needs_before = false;       // the digest of the destination before the copy is taken whatever it costs
  bool is_routine_upload = false;  // the call need not wait for its digest, and the destination is not read before
  std::optional<Digest> before;    // what the destination is known to hold
};

// The methods that are safe for one end, best first.
class Methods {
 public:
  void allow(Method method) { list_[count_++] = method; }
  [[nodiscard]] std::span<const Method> list() const { return std::span(list_).first(count_); }
  [[nodiscard]] bool immediate() const { return prefers(Method::now); }
  [[nodiscard]] bool prefers(Method method) const { return count_ != 0 && list_[0] == method; }
  [[nodiscard]] bool allows(Method method) const { return std::ranges::count(list(), method) != 0; }

  Verdict why_none = Verdict::busy;

 private:
  std::array<Method, 4> list_{};
  std::size_t count_ = 0;
};

// Whether the end is linear memory that a kernel of the scratch's context can read whole.
bool kernel_can_read(const Endpoint& end, const Shape& shape, const Scratch& scratch);

Methods methods_for(const Copy& copy, bool destination, const CopyContext& context, const Scratch& scratch);

}  // namespace cuaudit::probe
