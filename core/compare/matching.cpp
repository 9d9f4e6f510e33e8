#include "core/compare/matching.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/compare/alignment.h"

namespace cuaudit::compare {
namespace {

using Partners = Both<std::vector<Index>>;

// What a step's key covers besides its label, its arguments and the data that it uploads.
struct Detail {
  bool source_line = false, output = false;
};

Hash key_of(const Trace& trace, const Step& step, Detail detail) {
  const Label& label = trace.label_of(step);
  Hash key = mixed(mixed(label.key(), trace.shapes[step.shape].hash), detail.source_line ? step.source_line : 0);
  for (std::size_t i = 0; i < label.scalars.size(); i++) key = mixed(key, trace.scalars[step.first_scalar + i]);
  if (detail.output || label.kind == StepKind::upload) key = mixed(key, step.value.value_or(0));
  if (!detail.output || !label.is_launch()) return key;
  for (const View& view : trace.views_of(step)) key = mixed(key, view.change);
  return key;
}

void join(Partners& partners, Both<Index> both) {
  partners[0][both[0]] = both[1];
  partners[1][both[1]] = both[0];
}

// Returns the nth unpaired item of one run with the nth of the other that has its key. With `only_unique`, it leaves
// out the keys that a run has twice.
template <class Key>
std::vector<Both<Index>> with_equal_keys(const Partners& partners, const Key& key, bool only_unique = false) {
  Both<std::vector<std::pair<Hash, Index>>> items;
  for (const std::size_t run : {0U, 1U}) {
    for (Index item = 0; item < partners.at(run).size(); item++) {
      if (partners.at(run)[item] == no_index) items.at(run).emplace_back(key(run, item), item);
    }
    std::ranges::sort(items.at(run));
  }
  std::vector<Both<Index>> pairs;
  for (auto a = items[0].begin(), b = items[1].begin(); a != items[0].end() && b != items[1].end();) {
    const auto is_past = [least = std::min(a->first, b->first)](const auto& item) { return item.first != least; };
    const auto a_end = std::find_if(a, items[0].end(), is_past);
    const auto b_end = std::find_if(b, items[1].end(), is_past);
    if (!only_unique || (a_end - a == 1 && b_end - b == 1)) {
      while (a != a_end && b != b_end) pairs.push_back({a++->second, b++->second});
    }
    std::tie(a, b) = std::pair(a_end, b_end);
  }
  return pairs;
}

class Matcher {
 public:
  explicit Matcher(const Differences& differences) : differences_(differences), traces_(differences.traces) {
    for (const std::size_t run : {0U, 1U}) {
      matching_.steps.at(run).assign(traces_.at(run).size(), no_index);
      matching_.sequences.at(run).assign(traces_.at(run).sequences.size(), no_index);
    }
    anchors_ = steps_with_equal_keys({.source_line = true, .output = true}, true);
  }

  Matching run() && {
    pair_sequences();
    // Threads that take tasks from a queue get other ones in each run. Their sequences have no partners.
    for (const Both<Index> anchor : anchors_) {
      if (matching_.in_paired_sequences(traces_, anchor)) continue;
      for (const std::size_t run : {0U, 1U}) {
        Index& partner = matching_.sequences.at(run)[sequence_of(run, anchor)];
        if (partner != no_index) matching_.sequences.at(1 - run)[std::exchange(partner, no_index)] = no_index;
      }
    }
    const auto pair = [&](Both<Index> steps) { join(matching_.steps, steps); };
    for (Index first = 0; first < traces_[0].sequences.size(); first++) {
      if (const Index second = matching_.sequences[0][first]; second != no_index)
        align(differences_, {traces_[0].sequences[first], traces_[1].sequences[second]}, Visitor(pair));
    }
    pair_moved_steps();
    return std::move(matching_);
  }

 private:
  using Visitor = FunctionRef<void(Both<Index>)>;

  [[nodiscard]] Index sequence_of(std::size_t run, Both<Index> steps) const {
    return traces_.at(run).steps[steps.at(run)].sequence;
  }

  [[nodiscard]] std::vector<Both<Index>> steps_with_equal_keys(Detail detail, bool only_unique) const {
    const auto key = [&](std::size_t run, Index step) {
      return key_of(traces_.at(run), traces_.at(run).steps[step], detail);
    };
    return with_equal_keys(matching_.steps, key, only_unique);
  }

  // Sequences with the same calls pair first, then those that share the most anchors, then those of a rank in order.
  void pair_sequences() {
    const auto pair = [&](Both<Index> both) {
      if (matching_.sequences[0][both[0]] == no_index && matching_.sequences[1][both[1]] == no_index)
        join(matching_.sequences, both);
    };
    for (const Detail detail : {Detail{true, true}, Detail{true, false}, Detail{false, true}, Detail{false, false}}) {
      const auto key = [&](std::size_t run, Index sequence) {
        const Trace& trace = traces_.at(run);
        Hash all = 0;
        for (const Index step : trace.sequences[sequence]) all = mixed(all, key_of(trace, trace.steps[step], detail));
        return all;
      };
      std::ranges::for_each(with_equal_keys(matching_.sequences, key), pair);
    }
    std::map<Both<Index>, Index> shared;
    for (const Both<Index> anchor : anchors_) shared[{sequence_of(0, anchor), sequence_of(1, anchor)}]++;
    std::multimap<Index, Both<Index>, std::greater<>> most_first;
    for (const auto& [both, count] : shared) most_first.emplace(count, both);
    for (const auto& [count, both] : most_first) pair(both);
    const auto rank = [&](std::size_t run, Index sequence) {
      const Trace& trace = traces_.at(run);
      return static_cast<Hash>(trace.processes[trace.steps[trace.sequences[sequence].front()].process].process.rank);
    };
    std::ranges::for_each(with_equal_keys(matching_.sequences, rank), pair);
  }

  // A step in another stream or thread is known by the anchor before it, or else by its output, or else by its label.
  void pair_moved_steps() {
    const auto pair = [&](Both<Index> steps) {
      if (!matching_.in_paired_sequences(traces_, steps)) join(matching_.steps, steps);
    };
    Partners anchor_before{std::vector(traces_[0].size(), no_index), std::vector(traces_[1].size(), no_index)};
    for (const Both<Index> anchor : anchors_) anchor_before[0][anchor[0]] = anchor_before[1][anchor[1]] = anchor[0];
    for (const std::size_t run : {0U, 1U}) {
      for (const std::vector<Index>& sequence : traces_.at(run).sequences) {
        Index latest = no_index;
        for (const Index step : sequence) {
          Index& own = anchor_before.at(run)[step];
          latest = own = own != no_index ? own : latest;
        }
      }
    }
    const auto label = [&](std::size_t run, Index step) {
      return traces_.at(run).label_of(traces_.at(run).steps[step]).key();
    };
    const auto task = [&](std::size_t run, Index step) {
      const Index anchor = anchor_before.at(run)[step];
      return anchor != no_index ? mixed(label(run, step), anchor) : mixed(mixed(0, run), step);
    };
    std::ranges::for_each(with_equal_keys(matching_.steps, task), pair);
    std::ranges::for_each(steps_with_equal_keys({.output = true}, false), pair);
    std::ranges::for_each(with_equal_keys(matching_.steps, label), pair);
  }

  const Differences& differences_;
  const Both<Trace>& traces_;
  Matching matching_;
  std::vector<Both<Index>> anchors_;  // steps that each run has exactly once, with the same output at the same line
};

}  // namespace

Matching match_steps(const Differences& differences) { return Matcher(differences).run(); }

}  // namespace cuaudit::compare
