// The one place where the state changes.
#pragma once

#include "core/state/counters.h"
#include "core/state/histories.h"
#include "core/state/state.h"
#include "core/state/work.h"

namespace cuaudit::state {

class Tracker {
 public:
  Tracker(State& state, Histories& histories, Counters& counters)
      : state_(state), histories_(histories), counters_(counters) {}

  const Buffer& allocate(const Call& call, const Allocate& allocation);
  void retire(const Call& call, Buffer& buffer);

  // These take work that succeeded, failed or belongs to a graph alike.
  void transfer(const Call& call, Stream& stream, const Transfer& transfer, CopyId copy_id);
  void launch(const Call& call, Stream& stream, const Kernel& kernel);

  // Marks work that may write anything, such as a graph whose nodes are unknown.
  void unbounded_work(Stream& stream);

  // Returns the verdict, which also goes into the counters and histories.
  Verdict complete(const PendingCopy& copy, const Completion& completion);

 private:
  Buffer& edit(const Buffer& buffer) { return const_cast<Buffer&>(buffer); }  // NOLINT: the state owns every buffer
  void tell(const Call& call, const Stream* stream, const Buffer& buffer, Action action, Range range);
  void touch(const Call& call, const Stream& stream, Buffer& buffer, Access access);
  void write(const Call& call, Buffer& buffer, Range range, Action action);
  void open_copy(const Call& call, const Stream& stream, const Transfer& transfer, CopyId copy_id);
  void follow_pointers(const Copy& copy);
  [[nodiscard]] bool is_contested(const Call& call, const Stream& stream, const BoundEndpoint& end) const;

  State& state_;
  Histories& histories_;
  Counters& counters_;
};

}  // namespace cuaudit::state
