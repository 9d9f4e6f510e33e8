#include "core/compare/alignment.h"

#include <unordered_map>

namespace cuaudit::compare {
namespace {

// Where the remaining steps of one label are in each sequence, the last first.
using Positions = Both<std::vector<Index>>;

enum class Likeness : std::uint8_t { label, inputs, output };

Likeness likeness(const Differences& differences, Both<Index> steps) {
  const OutputDifference output = differences.output(steps);
  if (output.agrees()) return Likeness::output;
  bool other_inputs = differences.argument(steps) || differences.shapes_differ(steps);
  const auto read = [&](const View& a, const View& b) { other_inputs |= differences.before(a, b).differs(); };
  differences.for_each_view(steps, FunctionRef<void(const View&, const View&)>(read));
  if (other_inputs) return Likeness::label;
  return output.differs() ? Likeness::inputs : Likeness::output;
}

// Two steps have one label. Returns the run that has more such steps, if a later one of them fits better, as after a
// warm-up. Steps are never passed over otherwise, so results that changed places are paired by place, and differ.
std::optional<std::size_t> run_with_better_step(const Differences& differences, Both<std::span<const Index>> steps,
                                                const Positions& positions) {
  constexpr std::size_t lookahead = 16;
  const std::size_t run = positions[0].size() > positions[1].size() ? 0 : 1;
  const std::vector<Index>& own = positions.at(run);
  const std::size_t surplus = own.size() - positions.at(1 - run).size();
  if (surplus == 0) return std::nullopt;
  const auto after_skipping = [&](std::size_t count) {
    Both<Index> both{steps[0][positions[0].back()], steps[1][positions[1].back()]};
    both.at(run) = steps.at(run)[own[own.size() - 1 - count]];
    return likeness(differences, both);
  };
  const Likeness present = after_skipping(0);
  for (std::size_t count = 1; present != Likeness::output && count <= std::min(surplus, lookahead); count++) {
    // The last try skips them all, which finds the end of a long warm-up.
    if (after_skipping(count == lookahead ? surplus : count) > present) return run;
  }
  return std::nullopt;
}

}  // namespace

void align(const Differences& differences, Both<std::span<const Index>> steps, FunctionRef<void(Both<Index>)> pair) {
  std::unordered_map<Hash, Positions> by_label;
  const auto positions_like = [&](std::size_t run, Index position) -> Positions& {
    const Trace& trace = differences.traces.at(run);
    return by_label[trace.label_of(trace.steps[steps.at(run)[position]]).key()];
  };
  for (const std::size_t run : {0U, 1U}) {
    for (auto position = static_cast<Index>(steps.at(run).size()); position-- > 0;)
      positions_like(run, position).at(run).push_back(position);
  }
  for (Both<Index> at{}; at[0] < steps[0].size() && at[1] < steps[1].size();) {
    const Both<Positions*> like{&positions_like(0, at[0]), &positions_like(1, at[1])};
    // Of two labels, the extra one is that of which its run has more left, or else that whose match is further off.
    const auto oddness = [&](std::size_t run) {
      const std::vector<Index>& others = like.at(run)->at(1 - run);
      return std::pair(like.at(run)->at(run).size() > others.size(),
                       others.empty() ? no_index : others.back() - at.at(1 - run));
    };
    const std::optional<std::size_t> extra = like[0] == like[1] ? run_with_better_step(differences, steps, *like[0])
                                                                : std::size_t{oddness(0) > oddness(1) ? 0U : 1U};
    if (!extra) pair({steps[0][at[0]], steps[1][at[1]]});
    for (const std::size_t run : {0U, 1U}) {
      if (extra.value_or(run) != run) continue;
      like.at(run)->at(run).pop_back();
      at.at(run)++;
    }
  }
}

}  // namespace cuaudit::compare
