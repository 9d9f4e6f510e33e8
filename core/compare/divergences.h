// Finds the steps at which two runs begin to differ, and why.
#pragma once

#include "core/compare/matching.h"

namespace cuaudit::compare {

enum class Reason : std::uint8_t {
  uploaded_data,
  argument,
  launch_shape,
  input,  // it differed already, and no step that was compared explains that
  output,
  calls,
  unexplained,  // a copy fetches what launches wrote that could not be compared
  faulty_copy,  // its destination did not receive its source
  ending,
};

}  // namespace cuaudit::compare

template <>
inline constexpr auto cuaudit::names_of<cuaudit::compare::Reason> = cuaudit::spelled("uploaded-data", "argument",
                                                                                     "launch-shape", "input", "output",
                                                                                     "calls", "unexplained",
                                                                                     "faulty-copy", "ending");

namespace cuaudit::compare {

struct Counts {
  std::uint64_t launches = 0, copies = 0;

  void add(const Label& label) { (label.is_launch() ? launches : copies) += label.kind != StepKind::fill ? 1 : 0; }
  [[nodiscard]] std::uint64_t total() const { return launches + copies; }
};

struct Divergence {
  Reason reason{};
  Both<Index> steps{no_index, no_index};  // whose outputs differ; none if only the calls or the endings do
  Both<Index> cause{no_index, no_index};  // an earlier launch with other arguments, or steps that one run alone has
  Counts downstream;
};

struct Comparison {
  std::vector<Divergence> divergences;  // that do not follow from one another, the first first
  Counts compared, within_tolerance;
  std::array<Counts, gap_count> not_compared;  // by reason
  Both<Counts> extra;
  Both<Index> first_extra{no_index, no_index};
  std::vector<float> launch_differences;  // relative, for the second run's launches; NaN where not known
};

Comparison compare_runs(const Differences& differences);

}  // namespace cuaudit::compare
