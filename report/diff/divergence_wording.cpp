#include "report/diff/divergence_wording.h"

#include <algorithm>

#include "core/model/format.h"
#include "core/model/text.h"
#include "report/places.h"
#include "report/wording/facts/terms.h"
#include "report/wording/phrases.h"
#include "report/wording/values.h"

namespace cuaudit::report {
namespace {

using compare::Both;
using compare::Index;
using compare::Label;
using compare::no_index;
using compare::Reason;
using compare::StepKind;
using compare::Trace;
using compare::View;

class DivergenceWriter {
 public:
  DivergenceWriter(const compare::Differences& differences, const compare::Divergence& divergence)
      : differences_(differences), traces_(differences.traces), divergence_(divergence), steps_(divergence.steps) {}

  Diagnostic write() && {
    word_reason();
    if (divergence_.reason != Reason::ending) locate();
    if (steps_[1] != no_index) describe_output();
    if (divergence_.downstream.total() != 0)
      say("downstream, the outputs differ in " + counts_phrase(divergence_.downstream));
    return std::move(out_);
  }

 private:
  void locate() {
    const Both<Index> at = divergence_.reason == Reason::calls ? divergence_.cause : steps_;
    const std::size_t run = at[1] != no_index ? 1 : 0;
    const Site& site = site_of(traces_.at(run), at.at(run));
    out_.location = location_of(site);
    out_.callers = site.callers;
    out_.skipped = site.skipped;
    out_.native = site.native;
    out_.test = site.test;
    out_.source = site.source;
    out_.kernel = label(run, at).kernel;
    if (run == 1) out_.processes = {traces_[1].steps[at[1]].process};
  }

  [[nodiscard]] const Label& label(std::size_t run, Both<Index> steps) const {
    return traces_.at(run).label_of(traces_.at(run).steps[steps.at(run)]);
  }
  [[nodiscard]] const ProcessRecord& process(std::size_t run) const {
    return traces_.at(run).processes[traces_.at(run).steps[steps_.at(run)].process];
  }
  [[nodiscard]] std::string phrase(std::size_t run, Both<Index> steps) const {
    return step_phrase(traces_.at(run), steps.at(run));
  }
  [[nodiscard]] std::string in_each(const Both<std::string>& texts) const {
    return formatted("{} in {}, and {} in {}", texts[0], traces_[0].name, texts[1], traces_[1].name);
  }

  void say(std::string text) { out_.details.push_back({std::move(text)}); }
  void say(std::string text, std::size_t run, Both<Index> steps) {
    out_.details.push_back({std::move(text), place_of(site_of(traces_.at(run), steps.at(run)))});
  }

  void word_reason() {
    switch (divergence_.reason) {
      case Reason::uploaded_data:
        out_.message = "the uploaded data differed, in " + phrase(1, steps_);
        out_.help = "compare what the host put into this copy's source";
        return;
      case Reason::argument:
      case Reason::launch_shape:
        return word_arguments();
      case Reason::input:
        out_.message = formatted("the input of {} differed", phrase(1, steps_));
        say("no copy or launch that was compared explains that");
        if (std::ranges::any_of(traces_[1].buffers, &compare::TracedBuffer::managed))
          say("the host writes managed memory with no call, so it may have written that input");
        out_.help = "check what wrote that input, and that the launch is given the same buffers";
        return;
      case Reason::output:
        return word_output();
      case Reason::calls:
        return word_calls();
      case Reason::faulty_copy:
        return word_faulty_copy();
      case Reason::ending:
        out_.message = "the programs ended differently";
        out_.help = "look at what the program printed, and at what the host does after its last CUDA call";
        return say_endings();
      case Reason::unexplained:
        out_.message = formatted("the data of {} differed", phrase(1, steps_));
        say("the work that wrote it could not be compared");
        out_.help = traces_[0].has_summaries && traces_[1].has_summaries
                        ? "check the kernels that write this buffer, above all those that run at the same time"
                        : "log both runs with --deep, to learn which kernel";
        return;
    }
  }

  void say_endings() {
    for (const Trace& trace : traces_) say(formatted("in {}, {}", trace.name, ending_phrase(trace)));
  }

  void word_faulty_copy() {
    const std::size_t run = traces_[1].steps[steps_[1]].delivery == compare::Delivery::harmed ? 1 : 0;
    out_.message = formatted("{} delivered other data", phrase(1, steps_));
    say(formatted("in {}, its destination did not match its source afterwards", traces_.at(run).name));
    out_.help = "see what went wrong with that copy: cuaudit replay " + traces_.at(run).name;
  }

  void word_arguments() {
    const bool own = divergence_.cause[1] == no_index;
    const Both<Index> launches = own ? steps_ : divergence_.cause;
    const bool shape = divergence_.reason == Reason::launch_shape;
    out_.message = own ? formatted("{} of {} differed, and so did its output",
                                   shape ? "the launch shape" : "an argument", phrase(1, steps_))
                       : formatted("the data of {} differed, probably because {} did", phrase(1, steps_),
                                   shape ? "a launch shape" : "an argument");
    if (!own) say(formatted("it follows {}, whose output could not be compared,", phrase(1, launches)), 1, launches);
    const auto in_run = [&](std::size_t run) -> const compare::Step& {
      return traces_.at(run).steps[launches.at(run)];
    };
    if (const auto argument = shape ? std::nullopt : differences_.argument(launches)) {
      say(formatted("{} was {}", argument_phrase(argument->back()),
                    in_each({scalar_value(argument->front()), scalar_value(argument->back())})));
    } else if (!shape) {
      say("the value was " +
          in_each({std::to_string(in_run(0).value.value_or(0)), std::to_string(in_run(1).value.value_or(0))}));
    }
    if (differences_.shapes_differ(launches)) {
      const auto text = [&](std::size_t run) {
        const compare::LaunchShape& its = traces_.at(run).shapes[in_run(run).shape];
        return chevrons(its.grid, its.block, its.shared);
      };
      say("it was launched as " + in_each({text(0), text(1)}));
    }
    out_.help = shape ? "check that the grid covers the data; another shape also changes the order of sums"
                      : "check where the host computes that value";
  }

  [[nodiscard]] bool saw_all_inputs(bool& identical) const {
    std::size_t seen = 0;
    const auto count = [&](const View& a, const View& b) {
      const compare::Difference before = differences_.before(a, b);
      seen += before.agrees() ? 1U : 0U;
      identical &= before.outcome != compare::Outcome::close;
    };
    differences_.for_each_view(steps_, FunctionRef<void(const View&, const View&)>(count));
    return seen == traces_[1].steps[steps_[1]].view_count && !label(1, steps_).has_structs;
  }

  void word_output() {
    bool identical = true;
    const bool all = saw_all_inputs(identical);
    out_.message = formatted("{} gave another output from the same inputs{}{}", phrase(1, steps_),
                             identical ? "" : ", within the tolerance", all ? "" : ", as far as they were seen");
    const Both<std::string> builds{site_of(traces_[0], steps_[0]).build_id, site_of(traces_[1], steps_[1]).build_id};
    const Both<std::string> gpus{process(0).process.gpu, process(1).process.gpu};
    const bool other_build = builds[0] != builds[1];
    if (other_build) say("the runs are of different binaries");
    if (gpus[0] != gpus[1]) say("the GPU was " + in_each(gpus));
    if (other_build || gpus[0] != gpus[1]) {
      out_.help = "compare the kernel's code and its compiler's flags";
      if (is_floating(differences_.output(steps_).views[1]->element))
        out_.help += "; if the difference is only rounding, pass --tolerance";
      return;
    }
    if (!identical) {
      out_.help = "look for cancellation or a threshold in the kernel, which can enlarge a small difference";
      return;
    }
    constexpr std::string_view causes = "a race, unset memory or the order of atomic sums";
    say(builds[0].empty() || !label(1, steps_).compiled_in
            ? formatted("if both runs have the same code for this kernel, the cause is {}", causes)
            : formatted("both runs are of one binary on one kind of GPU, so the cause is {}{}", all ? "" : "probably ",
                        causes));
    out_.help = "look for a race with: " +
                trace_command(process(1).process, label(1, steps_).kernel, site_of(traces_[1], steps_[1]).label);
  }

  void word_calls() {
    const Both<Index> extra = divergence_.cause;
    const std::size_t run = extra[1] != no_index ? 1 : 0;
    const bool both = extra[0] != no_index && extra[1] != no_index;
    if (both && label(0, extra).key() == label(1, extra).key()) {
      out_.message = formatted("the programs made their calls in another order: {} has another place in its stream",
                               phrase(1, extra));
      say(formatted("in {} it is {}", traces_[0].name, phrase(0, extra)), 0, extra);
    } else {
      out_.message =
          formatted("the programs made different calls: only {} has {}", traces_.at(run).name, phrase(run, extra));
      if (both) say(formatted("in its place, {} has {}", traces_[0].name, phrase(0, extra)), 0, extra);
    }
    if (steps_[1] != no_index) say("the first output that differs is that of " + phrase(1, steps_), 1, steps_);
    if (end_differently(traces_[0], traces_[1])) say_endings();
    out_.help = "check that the logs are of the same program and input, and what makes the host take another path";
  }

  void describe_output() {
    const compare::OutputDifference output = differences_.output(steps_);
    const bool launch = label(1, steps_).is_launch();
    if (divergence_.reason != Reason::calls &&
        place_key(location_of(site_of(traces_[0], steps_[0]))) != place_key(out_.location))
      say(formatted("in {} it is {}", traces_[0].name, phrase(0, steps_)), 0, steps_);
    if (!launch && label(1, steps_).kind != StepKind::fill) {
      const auto digest = [&](std::size_t run) {
        return formatted("{:016x}", traces_.at(run).steps[steps_.at(run)].value.value_or(0));
      };
      say("the digest was " + in_each({digest(0), digest(1)}));
    }
    if (output.views[1] == nullptr) return;
    const Both<View> views{*output.views[0], *output.views[1]};
    const compare::TracedBuffer& buffer = traces_[1].buffers[views[1].buffer];
    const std::string name =
        formatted("the buffer {}of {} from {}", quoted_name(report::site_of(process(1), buffer.allocated).label.text),
                  format_size(buffer.size), brief_place(place_of(report::site_of(process(1), buffer.allocated))));
    const auto snapshot = [&](std::size_t run) {
      return views.at(run).writes ? views.at(run).after : views.at(run).before;
    };
    if (snapshot(0) == no_index || snapshot(1) == no_index) return say("it is in " + name);

    const Both<compare::SnapshotDetails> read{traces_[0].snapshots.details(snapshot(0)),
                                              traces_[1].snapshots.details(snapshot(1))};
    const auto part =
        static_cast<Bytes>(std::ranges::mismatch(read[0].parts, read[1].parts).in1 - read[0].parts.begin());
    const Bytes begin = times(part, read[1].part_size);
    if (read[0].size != read[1].size) {
      say(formatted("it is in {}, which has {} in {}", name, format_size(read[0].size), traces_[0].name));
    } else if (begin < read[1].size) {
      say(formatted("the first difference is within bytes {} to {} of {}{}", begin,
                    std::min(plus(begin, read[1].part_size), read[1].size) - 1,
                    read[1].size == buffer.size ? ""
                    : views[1].writes           ? "its output, in "
                                                : "the copy, from ",
                    name));
    }
    const std::size_t width = std::max(traces_[0].name.size(), traces_[1].name.size()) + 1;
    for (std::size_t run = 0; run < 2; run++) {
      const Element element = views.at(run).element;
      if (element == Element::unknown) continue;
      say(formatted("{:{}} {}", traces_.at(run).name + ':', width,
                    describe_statistics(read.at(run).statistics, element, width_of(element) == 8 ? 15 : 9)));
    }
    if (output.relative && is_floating(views[1].element))
      say(formatted("the relative difference is about {:.2g}", *output.relative));
    if (views[1].element == Element::unknown)
      say("its type is not known, so it is compared bit for bit; --type gives it, when the runs are logged");
  }

  const compare::Differences& differences_;
  const Both<Trace>& traces_;
  const compare::Divergence& divergence_;
  const Both<Index> steps_;
  Diagnostic out_{.rule = Rule::divergence,
                  .level = info(Rule::divergence).level,
                  .kind = std::string(name_of(divergence_.reason))};
};

}  // namespace

std::string step_phrase(const Trace& trace, Index step) {
  constexpr std::array<std::string_view, 6> nouns{"launch", "launch", "upload", "download", "copy", "fill"};
  const Label& label = trace.label_of(trace.steps[step]);
  const std::string of = label.kind == StepKind::graph ? "a graph"
                         : label.is_launch()           ? kernel_phrase(label.kernel, site_of(trace, step).label)
                                                       : format_size(label.bytes);
  if (label.failed) return formatted("a failed {} of {}", nouns.at(raw(label.kind)), of);
  if (label.is_launch()) return formatted("launch {} of {}", trace.steps[step].number, of);
  return formatted("{} {} of {}", label.kind == StepKind::upload ? "an" : "a", nouns.at(raw(label.kind)), of);
}

std::string ending_phrase(const Trace& trace) {
  std::vector<std::string> parts;
  if (const auto& ending = trace.ending) {
    parts.push_back(ending->signal != 0 ? formatted("the program was killed by signal {}", ending->signal)
                                        : formatted("the program exited with status {}", ending->status));
    if (ending->failed() && trace.processes.size() == 1) return parts.front();
  }
  const std::vector<compare::FailedProcess> failed = failed_processes(trace);
  constexpr std::size_t most_listed = 4;
  for (const auto& [rank, status] : std::span(failed).first(std::min(failed.size(), most_listed))) {
    parts.push_back(formatted("{} {}", rank >= 0 ? formatted("rank {}", rank) : "a process",
                              status ? formatted("exited with status {}", *status) : "did not run to its end"));
  }
  if (failed.size() > most_listed) parts.push_back(formatted("{} more failed", failed.size() - most_listed));
  return parts.empty() ? "every process exited with status 0" : joined(parts, ", and ");
}

std::string counts_phrase(compare::Counts counts) {
  std::vector<std::string> parts;
  if (counts.launches != 0) parts.push_back(counted(counts.launches, "launch", "launches"));
  if (counts.copies != 0 || parts.empty()) parts.push_back(counted(counts.copies, "copy", "copies"));
  return joined(parts, " and ");
}

const Site& site_of(const Trace& trace, Index step) {
  return site_of(trace.processes[trace.steps[step].process], trace.steps[step].site);
}

Diagnostic diagnostic_for(const compare::Differences& differences, const compare::Divergence& divergence) {
  return DivergenceWriter(differences, divergence).write();
}

}  // namespace cuaudit::report
