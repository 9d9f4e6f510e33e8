// The one place where the state changes.
#pragma once

#include "audit/state.h"
#include "audit/stories.h"
#include "audit/tallies.h"
#include "audit/work.h"

namespace cuaudit::audit {

class Tracker {
 public:
  Tracker(State& state, Stories& stories, Tallies& tallies) : state_(state), stories_(stories), tallies_(tallies) {}

  const Buffer& allocate(const Call& call, const Allocate& allocation);
  void retire(const Call& call, Buffer& buffer);

  // These take work that succeeded, failed or belongs to a graph alike.
  void transfer(const Call& call, Stream& stream, const Transfer& transfer, Ticket ticket);
  void launch(const Call& call, Stream& stream, const Kernel& kernel);

  // Marks work that may write anything, such as a graph whose nodes are unknown.
  void wild_work(Stream& stream);

  // Returns the verdict, which also goes into the tallies and stories.
  Verdict complete(const PendingCopy& copy, const Completion& completion);

 private:
  Buffer& edit(const Buffer& buffer) { return const_cast<Buffer&>(buffer); }  // NOLINT: the state owns every buffer
  void tell(const Call& call, const Stream* stream, const Buffer& buffer, Action action, Range range);
  void touch(const Call& call, const Stream& stream, Buffer& buffer, Access access);
  void write(const Call& call, Buffer& buffer, Range range, Action action);
  void open_copy(const Call& call, const Stream& stream, const Transfer& transfer, Ticket ticket);
  void follow_pointers(const Copy& copy);
  [[nodiscard]] bool is_contested(const Call& call, const Stream& stream, const BoundEnd& end) const;

  State& state_;
  Stories& stories_;
  Tallies& tallies_;
};

}  // namespace cuaudit::audit
