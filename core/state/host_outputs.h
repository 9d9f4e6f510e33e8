// What an asynchronous call will write that the host can read.
#pragma once

#include <optional>
#include <vector>

#include "core/state/state.h"

namespace cuaudit::state {

struct HostOutput {
  Range range;
  Range pages;  // those that hold nothing else
  Element element = Element::unknown;
};

// For a launch or a copy. Null if the host could learn how far the GPU has got with no CUDA call and no read of these
// pages, so that a read of any output might be in good time.
std::optional<std::vector<HostOutput>> host_outputs(const State& state, const Call& call);

}  // namespace cuaudit::state
