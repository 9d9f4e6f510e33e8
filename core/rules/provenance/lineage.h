// Which launches a buffer's NaNs and infinities came from.
#pragma once

#include "core/state/launch_result.h"

namespace cuaudit::rules {

using state::BufferResult;
using state::Contents;
using state::LaunchFacts;
using state::LaunchResult;

// Where NaNs or infinities first appeared.
struct Origin {
  enum class Kind : std::uint8_t {
    intended,  // uploaded, or stored as a constant
    nan,
    infinity,
    poison,   // the launch was seen to read it
    redzone,  // likewise, or the value is a redzone's
  };

  Kind kind{};
  LaunchFacts launch;
  BufferId buffer = BufferId::none;
  facts::Elements first;
  bool work_beside = false;
  bool input_unjudged = false;
  std::optional<state::UnreadLaunch> unread;  // may have made them instead
  LaunchFacts made_nan;                       // out of the infinities
  std::shared_ptr<const state::TracedLaunch> traced;
};

using OriginPointer = std::shared_ptr<const Origin>;

const OriginPointer& intended_origin();

// The origin of the values in each part of a buffer that holds any.
class Origins {
 public:
  // Null if the range has none. A fault's values are followed in preference to intended ones.
  [[nodiscard]] OriginPointer in(Range range) const;
  // Null clears the range.
  void set(Range range, OriginPointer origin);
  void copy(const Origins& source, Range from, Range to);

 private:
  struct Part {
    Range range;
    OriginPointer origin;
  };
  std::vector<Part> parts_;  // the latest at the end
};

struct Lineage {
  Origins nans, infinities;
  OriginPointer new_origin;  // if one lies in the call that is being judged
};

inline Lineage& lineage_of(const Contents& buffer) {
  if (!buffer.notes.has_value()) buffer.notes = Lineage{};
  return std::any_cast<Lineage&>(buffer.notes);
}

}  // namespace cuaudit::rules
