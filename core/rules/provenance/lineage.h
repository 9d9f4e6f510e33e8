// Which launches a buffer's NaNs, infinities and unwritten bytes came from.
#pragma once

#include "core/state/launch_result.h"

namespace cuaudit::rules {

using state::BufferResult;
using state::Contents;
using state::LaunchFacts;
using state::LaunchResult;

// The latest launch that wrote some of a buffer's unset bytes and left others.
struct PartialWriter {
  LaunchFacts launch;
  BufferId buffer = BufferId::none;
  Range range;
  facts::Elements unwritten;
  bool short_grid = false;  // every thread wrote, and there were too few
  bool compacts = false;    // it also left a count of what it wrote
};

// Where NaNs or infinities first appeared.
struct Origin {
  enum class Kind : std::uint8_t {
    intended,  // uploaded, or stored as a constant
    nan,
    infinity,
    poison,
    redzone,
  };

  Kind kind{};
  LaunchFacts launch;
  BufferId buffer = BufferId::none;
  facts::Elements first;
  bool work_beside = false;
  bool nans_nearby = false;
  LaunchFacts made_nan;  // out of the infinities

  // Of the poison: the buffer that held it, its elements if that is another one, and the launch that left them.
  BufferId unset_buffer = BufferId::none;
  Range unset_range;
  std::optional<facts::Elements> input;
  std::shared_ptr<const PartialWriter> partial;
  bool unchanged = false;
};

inline const std::shared_ptr<const Origin>& intended_origin() {
  static const auto* const origin = new std::shared_ptr<const Origin>(std::make_shared<Origin>());
  return *origin;
}

// NaNs in memory whose type no signature gives.
struct NanSpan {
  Address base{};  // the pointer through which they were written
  Range range;     // from the first of them, to the last or a little past it
  std::shared_ptr<const Origin> origin;
};

struct Lineage {
  std::shared_ptr<const Origin> nans, infinities;
  std::shared_ptr<const Origin> new_origin;  // if one lies in the call that is being judged
  std::vector<NanSpan> nan_spans;
  std::shared_ptr<const Origin> unseen_sums;  // if it is still unset
  std::shared_ptr<const PartialWriter> partial;
};

inline Lineage& lineage_of(const Contents& buffer) {
  if (!buffer.notes.has_value()) buffer.notes = Lineage{};
  return std::any_cast<Lineage&>(buffer.notes);
}

}  // namespace cuaudit::rules
