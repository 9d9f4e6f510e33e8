// Pairs the sequences of two runs by what they do, and then the steps of each pair of sequences in order.
#pragma once

#include "core/compare/difference.h"

namespace cuaudit::compare {

struct Matching {
  Both<std::vector<Index>> steps;      // for each, the other run's, or no_index
  Both<std::vector<Index>> sequences;  // likewise; no_index also where the runs shared out the work differently

  [[nodiscard]] bool in_paired_sequences(const Both<Trace>& traces, Both<Index> both) const {
    return sequences[0][traces[0].steps[both[0]].sequence] == traces[1].steps[both[1]].sequence;
  }
};

Matching match_steps(const Differences& differences);

}  // namespace cuaudit::compare
