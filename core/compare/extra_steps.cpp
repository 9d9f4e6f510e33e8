#include "core/compare/extra_steps.h"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace cuaudit::compare {

ExtraSteps::ExtraSteps(const Differences& differences, const Matching& matching)
    : differences_(differences), matching_(matching), runs_{follow(0), follow(1)} {}

ExtraSteps::Run ExtraSteps::follow(std::size_t run) const {
  const Trace& trace = differences_.traces.at(run);
  const std::vector<Index>& partners = matching_.steps.at(run);
  Run found;
  if (std::ranges::find(partners, no_index) == partners.end()) return found;
  found.writers.assign(trace.size(), no_index);
  std::vector<Index> by_buffer(trace.buffers.size(), no_index);
  std::vector<bool> in_both_runs(trace.buffers.size());
  std::vector<Index> global(trace.processes.size(), no_index);
  // By process and thread: what led to the first extra download since the latest launch that both runs have.
  std::map<std::pair<Index, std::uint32_t>, Index> late_downloads;
  bool shares_work = false;
  for (Index index = 0; index < trace.size(); index++) {
    const Step& step = trace.steps[index];
    const Label& label = trace.label_of(step);
    const bool extra = partners[index] == no_index;
    shares_work |= !extra && (label.is_launch() || label.kind == StepKind::download);
    if (!extra && label.is_launch()) late_downloads.erase({step.process, step.thread});

    const Both<Index> steps = run == 0 ? Both<Index>{index, partners[index]} : Both<Index>{partners[index], index};
    const auto forget_if_equal = [&](const View& a, const View& b) {
      if (label.is_launch() && !a.slice && differences_.before(a, b).agrees())
        by_buffer[(run == 0 ? a : b).buffer] = no_index;
    };
    if (!extra) differences_.for_each_view(steps, FunctionRef<void(const View&, const View&)>(forget_if_equal));
    Index writer = label.is_launch() ? global[step.process] : no_index;
    for (const View& view : trace.views_of(step)) {
      if (!extra) in_both_runs[view.buffer] = true;
      if (view.replaces) by_buffer[view.buffer] = no_index;
      writer = std::min(writer, by_buffer[view.buffer]);
    }
    found.writers[index] = writer;
    if (extra) {
      found.steps.push_back(index);
      if (label.failed && !step.in_library) found.decisive = std::min(found.decisive, index);
      if (label.kind == StepKind::download && !step.in_library) found.download = std::min(found.download, index);
      writer = std::min(writer, index);
      if (label.kind == StepKind::download) late_downloads.try_emplace({step.process, step.thread}, writer);
    } else if (differences_.output(steps).agrees()) {
      writer = no_index;
    }
    for (const View& view : trace.views_of(step)) {
      if (!trace.may_have_changed(view)) continue;
      by_buffer[view.buffer] = label.is_launch() ? writer : std::min(writer, by_buffer[view.buffer]);
      if (trace.buffers[view.buffer].global) global[step.process] = std::min(global[step.process], writer);
    }
  }
  for (const auto& [thread, writer] : late_downloads) found.decisive = std::min(found.decisive, writer);
  for (Index buffer = 0; buffer < by_buffer.size(); buffer++) {
    if (trace.buffers[buffer].managed && in_both_runs[buffer])
      found.decisive = std::min(found.decisive, by_buffer[buffer]);
  }
  if (!shares_work && found.decisive == no_index) found.decisive = found.steps.front();
  return found;
}

Both<Index> ExtraSteps::with_counterpart(std::size_t run, Index step) const {
  const Trace& own = differences_.traces.at(run);
  const Trace& other = differences_.traces.at(1 - run);
  const Label& label = own.label_of(own.steps[step]);
  const Index sequence = matching_.sequences.at(run)[own.steps[step].sequence];
  const std::vector<Index>& extra = runs_.at(1 - run).steps;
  const auto label_of = [&](Index each) -> const Label& { return other.label_of(other.steps[each]); };
  auto found = std::ranges::find_if(extra, [&](Index each) { return label_of(each).identity == label.identity; });
  if (found == extra.end()) {
    found = std::ranges::find_if(
        extra, [&](Index each) { return label_of(each).kind == label.kind && other.steps[each].sequence == sequence; });
  }
  Both<Index> steps{};
  steps.at(run) = step;
  steps.at(1 - run) = found != extra.end() ? *found : no_index;
  return steps;
}

std::optional<Both<Index>> ExtraSteps::that_wrote_for(Both<Index> steps) const {
  for (const std::size_t run : {1U, 0U}) {
    const std::vector<Index>& writers = runs_.at(run).writers;
    if (!writers.empty() && writers[steps.at(run)] != no_index) return with_counterpart(run, writers[steps.at(run)]);
  }
  return std::nullopt;
}

std::optional<Both<Index>> ExtraSteps::that_matter() const {
  const Both<Trace>& traces = differences_.traces;
  if (traces[0].cut || traces[1].cut) return std::nullopt;
  for (const std::size_t run : {1U, 0U}) {
    if (runs_.at(run).decisive != no_index) return with_counterpart(run, runs_.at(run).decisive);
  }
  // A call that is extra in both runs has changed its place in its stream.
  const auto label = [&](std::size_t run, Index step) {
    return traces.at(run).label_of(traces.at(run).steps[step]).key();
  };
  std::unordered_set<Hash> firsts;
  for (const Index step : runs_[0].steps) firsts.insert(label(0, step));
  for (const Index step : runs_[1].steps) {
    if (firsts.contains(label(1, step))) return with_counterpart(1, step);
  }
  if (runs_[0].download != no_index && runs_[1].download != no_index) return with_counterpart(1, runs_[1].download);
  return std::nullopt;
}

void ExtraSteps::count(Comparison& comparison) const {
  for (std::size_t run = 0; run < 2; run++) {
    const Trace& trace = differences_.traces.at(run);
    for (const Index step : runs_.at(run).steps) {
      const Label& label = trace.label_of(trace.steps[step]);
      comparison.extra.at(run).add(label);
      if (label.kind != StepKind::fill) comparison.first_extra.at(run) = std::min(comparison.first_extra.at(run), step);
    }
  }
}

}  // namespace cuaudit::compare
