// The steps that only one run has, and whether they matter.
#pragma once

#include "core/compare/divergences.h"

namespace cuaudit::compare {

// A result has an extra step of one run, and that of the other which stands in its place, if there is one.
class ExtraSteps {
 public:
  ExtraSteps(const Differences& differences, const Matching& matching);

  // The earliest whose writes may have reached the inputs of a pair.
  [[nodiscard]] std::optional<Both<Index>> that_wrote_for(Both<Index> steps) const;

  // Empty if none is known to change what the host received or the order within a stream, or if a log was cut.
  [[nodiscard]] std::optional<Both<Index>> that_matter() const;

  void count(Comparison& comparison) const;

 private:
  struct Run {
    std::vector<Index> steps;    // the extra ones
    std::vector<Index> writers;  // for each step
    Index download = no_index;
    Index decisive = no_index;  // it failed, or it is behind a result that only this run's host has
  };

  [[nodiscard]] Run follow(std::size_t run) const;
  [[nodiscard]] Both<Index> with_counterpart(std::size_t run, Index step) const;

  const Differences& differences_;
  const Matching& matching_;
  Both<Run> runs_;
};

}  // namespace cuaudit::compare
