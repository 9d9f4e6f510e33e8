// Probes that belong behind some work of a stream, and are held back until they add no dependency there.
//
// Anything that waits behind a kernel holds up every stream that shares its hardware queue. So such a probe is queued
// only in front of the program's own next work in that stream, or once the program has waited for the stream.
#pragma once

#include <list>

#include "core/probe/verify/probe_stream.h"
#include "core/record/pending_verifications.h"
#include "core/state/clock.h"

namespace cuaudit::record {

class DeferredProbe {
 public:
  struct Place {
    StreamKey stream;
    state::Epoch epoch;  // of the work that it follows
    std::shared_ptr<probe::Scratch> scratch;
    std::vector<Address> buffers;  // that it uses
    bool is_summary = false;
  };

  explicit DeferredProbe(Place where) : place(std::move(where)) {}
  DeferredProbe(const DeferredProbe&) = delete;
  DeferredProbe& operator=(const DeferredProbe&) = delete;
  virtual ~DeferredProbe() = default;

  // Exactly one of these is called. `drop` makes no driver call.
  virtual void queue(probe::ProbeStream& stream) = 0;
  virtual void drop() = 0;

  const Place place;
};

class DeferredProbes {
 public:
  struct Decision {
    enum class Action : std::uint8_t { keep, queue, drop };
    Action action = Action::keep;
    probe::Placement placement = probe::Placement::apart;
    Handle stream{};
  };
  using Decide = FunctionRef<Decision(const DeferredProbe::Place&)>;

  void add(std::unique_ptr<DeferredProbe> probe);
  // Acts on each, in the order in which they were added.
  void settle(Decide decide);
  void drop_all();

  [[nodiscard]] bool empty() const { return empty_.load(std::memory_order_acquire); }

 private:
  platform::BriefLock lock_;  // held while one is queued, so that no thread's call gets ahead of it
  std::list<std::unique_ptr<DeferredProbe>> probes_;
  std::atomic<bool> empty_{true};
};

}  // namespace cuaudit::record
