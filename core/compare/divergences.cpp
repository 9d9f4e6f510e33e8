#include "core/compare/divergences.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/compare/extra_steps.h"

namespace cuaudit::compare {
namespace {

constexpr std::size_t divergence_limit = 256;

// Why a buffer of the second run may differ: a divergence, or else a launch that was not compared and had other
// arguments.
struct Cause {
  Index divergence = no_index, launch = no_index;

  void merge(Cause other) {
    divergence = std::min(divergence, other.divergence);
    launch = std::min(launch, other.launch);
  }
};

class Search {
 public:
  explicit Search(const Differences& differences)
      : differences_(differences),
        second_(differences.traces[1]),
        matching_(match_steps(differences)),
        extra_(differences, matching_),
        causes_(second_.buffers.size()),
        global_causes_(second_.processes.size()) {}

  Comparison run() && {
    for (Index step = 0; step < second_.size(); step++) {
      const Index first = matching_.steps[1][step];
      if (first != no_index) visit({first, step});
    }
    put_first_of_all_processes_in_front();
    extra_.count(comparison_);
    if (const auto steps = extra_.that_matter())
      comparison_.divergences.push_back({.reason = Reason::calls, .cause = *steps});
    if (end_differently(differences_.traces[0], second_)) comparison_.divergences.push_back({Reason::ending});
    return std::move(comparison_);
  }

 private:
  void count(Both<Index> steps, const Label& label, const Difference& output) {
    if (output.outcome == Outcome::unknown) return comparison_.not_compared.at(raw(output.skip_reason)).add(label);
    if (output.agrees() && !matching_.in_paired_sequences(differences_.traces, steps))
      return comparison_.not_compared.at(raw(SkipReason::moved)).add(label);
    comparison_.compared.add(label);
    if (output.outcome == Outcome::close) comparison_.within_tolerance.add(label);
  }

  void visit(Both<Index> steps) {
    const Step& step = second_.steps[steps[1]];
    const Label& label = second_.label_of(step);
    const OutputDifference output = differences_.output(steps);
    if (!label.failed) count(steps, label, output);
    if (label.is_launch()) {
      const double unknown = output.outcome == Outcome::unknown ? NAN : 1;
      comparison_.launch_differences.push_back(static_cast<float>(output.relative.value_or(unknown)));
    }

    Cause cause = label.is_launch() ? global_causes_[step.process] : Cause{};
    bool input_differs = false;
    const auto read = [&](const View& a, const View& b) {
      const Difference before = differences_.before(a, b);
      if (!before.agrees() && (label.is_launch() || !b.writes)) cause.merge(causes_[b.buffer]);
      if (before.agrees() && label.is_launch() && !b.slice) causes_[b.buffer] = {};
      input_differs |= before.differs();
    };
    differences_.for_each_view(steps, FunctionRef<void(const View&, const View&)>(read));

    if (output.differs() && cause.divergence != no_index) {
      comparison_.divergences[cause.divergence].downstream.add(label);
    } else if (output.differs()) {
      cause.divergence = add(explain(steps, cause, input_differs));
    } else if (output.agrees()) {
      cause = {};
    } else if (differences_.argument(steps) || differences_.shapes_differ(steps)) {
      cause.merge({.launch = steps[1]});
    }
    for (const View& view : second_.views_of(step)) {
      if (!second_.may_have_changed(view)) continue;
      if (view.replaces) causes_[view.buffer] = {};
      causes_[view.buffer].merge(cause);
      if (second_.buffers[view.buffer].global) global_causes_[step.process].merge(cause);
    }
  }

  [[nodiscard]] Divergence explain(Both<Index> steps, Cause cause, bool input_differs) const {
    const Label& label = second_.label_of(second_.steps[steps[1]]);
    if (differences_.traces[0].steps[steps[0]].delivery == Delivery::harmed ||
        second_.steps[steps[1]].delivery == Delivery::harmed)
      return {Reason::faulty_copy, steps};
    if (label.kind == StepKind::upload) return {Reason::uploaded_data, steps};
    if (label.kind == StepKind::fill || differences_.argument(steps)) return {Reason::argument, steps};
    if (const auto extra = extra_.that_wrote_for(steps)) return {Reason::calls, steps, *extra};
    if (cause.launch != no_index) {
      const Both<Index> launches{matching_.steps[1][cause.launch], cause.launch};
      return {differences_.argument(launches) ? Reason::argument : Reason::launch_shape, steps, launches};
    }
    if (!label.is_launch()) return {Reason::unexplained, steps};
    if (input_differs) return {Reason::input, steps};
    return {differences_.shapes_differ(steps) ? Reason::launch_shape : Reason::output, steps};
  }

  // Later ones at the same line, and those past the limit, count as following an earlier one.
  Index add(const Divergence& divergence) {
    std::vector<Divergence>& all = comparison_.divergences;
    const Step& step = second_.steps[divergence.steps[1]];
    const auto next = static_cast<Index>(std::min(all.size(), divergence_limit - 1));
    const Index index = by_site_.try_emplace({step.process, step.site}, next).first->second;
    if (index == all.size()) {
      all.push_back(divergence);
    } else {
      all[index].downstream.add(second_.label_of(step));
    }
    return index;
  }

  // What one process uploads may have come from another's kernel.
  void put_first_of_all_processes_in_front() {
    std::vector<Divergence>& all = comparison_.divergences;
    std::vector<bool> seen(second_.processes.size());
    const auto own = std::ranges::find_if(all, [&](const Divergence& each) {
      const Index process = second_.steps[each.steps[1]].process;
      const bool first = !seen[process];
      seen[process] = true;
      return first && each.reason != Reason::uploaded_data && each.reason != Reason::input;
    });
    if (own != all.end()) std::rotate(all.begin(), own, own + 1);
  }

  const Differences& differences_;
  const Trace& second_;
  const Matching matching_;
  const ExtraSteps extra_;
  std::vector<Cause> causes_;         // by buffer
  std::vector<Cause> global_causes_;  // by process
  std::map<std::pair<Index, SiteId>, Index> by_site_;
  Comparison comparison_;
};

}  // namespace

Comparison compare_runs(const Differences& differences) { return Search(differences).run(); }

}  // namespace cuaudit::compare
