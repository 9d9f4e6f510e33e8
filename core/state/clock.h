// A vector clock: the latest position in each other stream that is known to come earlier.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/model/basics.h"
#include "core/model/function_ref.h"

namespace cuaudit::state {

enum class StreamId : std::uint32_t { none };

// A position in a stream.
struct Epoch {
  StreamId stream{};
  Tick tick = 0;
};

using IsDone = FunctionRef<bool(Epoch)>;

// The bulk of a large clock is shared, and is named by the position whose clock it was. Whoever follows that position
// knows all of it, so a fork or a join of many streams costs the same for each stream however many there are.
class Clock {
 public:
  [[nodiscard]] bool knows(Epoch epoch) const;

  // Adds `position` and all that precedes it, which is `theirs`. This clock belongs to the stream `self`.
  void join(StreamId self, Epoch position, const Clock& theirs, IsDone is_done);
  // Makes copies of this clock cheap. It is that of `position`.
  void share(Epoch position, IsDone is_done);

  [[nodiscard]] std::span<const Epoch> own_part() const { return own_; }
  [[nodiscard]] std::span<const Epoch> shared_part() const;
  [[nodiscard]] Epoch shared_origin() const { return shared_ != nullptr ? shared_->origin : Epoch{}; }

  Epoch latest;             // of the positions that were joined
  Tick may_follow_all = 0;  // any work up to here may come earlier, through an order that is not known

 private:
  struct Shared {
    Epoch origin;
    std::vector<Epoch> epochs;
  };

  void add(StreamId self, Epoch epoch, IsDone is_done);

  std::shared_ptr<const Shared> shared_;
  std::vector<Epoch> own_;  // both lists are sorted by stream
};

}  // namespace cuaudit::state
