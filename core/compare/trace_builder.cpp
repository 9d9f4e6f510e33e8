#include "core/compare/trace_builder.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "core/compare/labels.h"
#include "core/rules/engine/check.h"

namespace cuaudit::compare {
namespace {

using rules::RuleContext;
using state::Buffer;

constexpr std::uint8_t no_argument = UINT8_MAX;

Hash change_between(const Summary& before, const Summary& after) {
  Hash change = 0;
  for (std::size_t part = 0; part < std::min(before.parts.size(), after.parts.size()); part++)
    change = mixed(change, after.parts[part] - before.parts[part]);
  return before.parts != after.parts ? change : 0;
}

// Adds one process's steps to a trace.
class StepRecorder final : public rules::Check {
 public:
  explicit StepRecorder(Trace& trace) : trace_(trace), labels_(trace, trace.processes.back().process.rank) {}

 private:
  struct Known {
    Index index = no_index;
    std::optional<std::uint32_t> writer;  // a thread
    Index snapshot = no_index;            // the latest
    Element read_as{};
    std::vector<Index> unread_writes;  // the views of the copies and fills that no reading has followed yet
  };

  // A call's scan results are for its first views, and for the writes that came before it.
  struct Due {
    Index first_view = 0;
    std::vector<std::pair<Index, Index>> writes;  // the view of each, and the view that reads it
  };

  Known& known(const Buffer& buffer) {
    Known& found = buffers_[buffer.id];
    if (found.index != no_index) return found;
    found.index = static_cast<Index>(trace_.buffers.size());
    trace_.buffers.push_back({buffer.range().size, buffer.site, buffer.kind() == AllocationKind::managed,
                              buffer.kind() == AllocationKind::symbol || buffer.kind() == AllocationKind::array});
    return found;
  }

  Step& add_step(const RuleContext& context, Index label) {
    const Call& call = context.call;
    const auto [sequence, fresh] = sequences_.try_emplace({context.stream->id, call.thread}, trace_.sequences.size());
    (fresh ? trace_.sequences.emplace_back() : trace_.sequences[sequence->second]).push_back(trace_.size());
    const Site& site = trace_.processes.back().sites[call.site];
    return trace_.steps.emplace_back(
        Step{.label = label,
             .process = static_cast<Index>(trace_.processes.size() - 1),
             .sequence = sequence->second,
             .thread = call.thread,
             .source_line = static_cast<std::uint32_t>(std::hash<std::string>()(site.source)),
             .site = call.site,
             .number = labels_.count(label),
             .first_view = static_cast<Index>(trace_.views.size()),
             .first_scalar = static_cast<Index>(trace_.scalars.size()),
             .in_library = site.in_library});
  }

  View& add_view(RuleContext& context, const Buffer& buffer, bool writes) {
    writes &= context.call.succeeded();
    Known& own = known(buffer);
    TracedBuffer& traced = trace_.buffers[own.index];
    traced.holds_pointers |= buffer.holds_pointers;
    if (writes)
      traced.has_several_threads |=
          std::exchange(own.writer, context.call.thread).value_or(context.call.thread) != context.call.thread;
    View view{.buffer = own.index, .argument = no_argument, .writes = writes, .in_pool = buffer.mixed};
    for (const state::Access& earlier : buffer.accesses) {
      if ((!writes && !earlier.writes) || earlier.epoch.stream == context.stream->id ||
          context.state.streams.may_precede(earlier.epoch, *context.stream)) {
        continue;
      }
      view.contended = true;
      mark_contended(earlier.epoch.tick, own.index);
    }
    trace_.steps.back().view_count++;
    return trace_.views.emplace_back(view);
  }

  void mark_contended(Tick launched, Index buffer) {
    const auto launch = std::ranges::lower_bound(launches_, launched, {}, &std::pair<Tick, Index>::first);
    if (launch == launches_.end() || launch->first != launched) return;
    const Step& step = trace_.steps[launch->second];
    for (Index view = step.first_view; view < step.first_view + step.view_count; view++)
      trace_.views[view].contended |= trace_.views[view].buffer == buffer;
  }

  // The call's scans become its step's first views.
  void add_watches(RuleContext& context) {
    const auto is_live = [&](const ScanRequest& scan) { return context.state.buffers.live_at(scan.buffer) != nullptr; };
    if (!context.state.conditions.comparable || !context.call.succeeded() || context.call.scans.empty() ||
        !std::ranges::all_of(context.call.scans, is_live)) {
      return;
    }
    Due& due = due_[context.state.now] = {static_cast<Index>(trace_.views.size())};
    for (const ScanRequest& scan : context.call.scans) {
      if (scan.is_blind()) continue;
      const Buffer& buffer = *context.state.buffers.live_at(scan.buffer);
      View& view = add_view(context, buffer, scan.read_after);
      view.element = scan.element;
      view.slice = scan.slice;
      view.in_slices = scan.in_slices;
      view.whole_pool = scan.whole_pool;
      view.in_pool |= scan.contents != buffer.range();
      if (scan.contents != buffer.range() || scan.whole_pool) continue;
      for (const Index write : std::exchange(known(buffer).unread_writes, {}))
        due.writes.emplace_back(write, static_cast<Index>(trace_.views.size() - 1));
    }
  }

  void add_pointer(RuleContext& context, const state::BoundArgument& pointer) {
    if (pointer.buffer == nullptr) return;
    const Index buffer = known(*pointer.buffer).index;
    const auto first = trace_.views.begin() + trace_.steps.back().first_view;
    const auto scanned = std::ranges::find(first, trace_.views.end(), buffer, &View::buffer);
    View& view = scanned != trace_.views.end() ? *scanned : add_view(context, *pointer.buffer, pointer.may_write());
    view.writes |= pointer.may_write() && context.call.succeeded();
    if (view.writes) known(*pointer.buffer).unread_writes.clear();
    if (view.argument != no_argument) return;
    view.argument = static_cast<std::uint8_t>(pointer.argument->index);
    view.member = pointer.argument->passing == Passing::member;
  }

  void on_launch(RuleContext& context, const state::Kernel& kernel) override {
    launches_.emplace_back(context.state.now, trace_.size());
    add_step(context, labels_.of(kernel.launch, !kernel.accepted)).shape = labels_.shape_of(kernel.launch);
    for (const Argument& argument : kernel.launch.arguments) {
      if (is_compared(argument)) trace_.scalars.push_back(argument.value);
    }
    add_watches(context);
    for (const state::BoundArgument& pointer : kernel.pointers) add_pointer(context, pointer);
    // A kernel without buffers has nothing to summarise.
    trace_.has_summaries |=
        context.state.conditions.comparable && kernel.launch.arguments_known && kernel.pointers.empty();
  }

  void on_graph_launch(RuleContext& context, const state::Graph& graph) override {
    launches_.emplace_back(context.state.now, trace_.size());
    add_step(context, labels_.of(StepKind::graph, 0, false));
    add_watches(context);
    std::vector<state::BoundArgument> pointers;
    for (const Launch& launch : graph.summary.launches) {
      for (const state::BoundArgument& pointer : bind_arguments(context.state.buffers, launch, pointers, true).pointers)
        add_pointer(context, pointer);
    }
    const CopyId first = std::get<GraphLaunch>(context.call.operation).first_copy;
    std::uint64_t next = raw(first);
    for (const Copy& copy : graph.build.copies) {
      if (first != CopyId{}) copies_[CopyId{next++}] = trace_.size();
      add_step(context, labels_.of(kind_of(direction_of(copy)), copy.shape.bytes(), false));
    }
  }

  void on_transfer(RuleContext& context, const state::Transfer& transfer) override {
    const StepKind kind = transfer.copy != nullptr ? kind_of(direction_of(*transfer.copy)) : StepKind::fill;
    Step& step = add_step(context, labels_.of(kind, transfer.bytes(), !context.call.succeeded()));
    if (transfer.fill != nullptr && context.call.succeeded())
      step.value = static_cast<Hash>(transfer.fill->value) &
                   UINT64_MAX >> (64 - 8 * std::clamp<Bytes>(transfer.fill->unit, 1, 8));
    bool has_pointers = transfer.copy != nullptr && !transfer.copy->pointers.empty();
    if (kind == StepKind::download) add_watches(context);
    transfer.for_each_buffer([&](const state::BoundEndpoint& end) {
      if (is_host(end.memory()) || (kind == StepKind::download && step.view_count != 0 && !end.destination)) return;
      View& view = add_view(context, *end.buffer, end.destination);
      view.replaces = view.writes && end.span == end.buffer->range();
      trace_.buffers[view.buffer].holds_pointers |= has_pointers;
      if (view.writes) await_reading(*end.buffer, view.replaces);
    });
    if (transfer.source && transfer.source->buffer != nullptr) has_pointers |= transfer.source->buffer->holds_pointers;
    step.copies_addresses = has_pointers;
    if (transfer.copy != nullptr) copies_[transfer.copy->copy_id] = trace_.size() - 1;
  }

  void await_reading(const Buffer& buffer, bool replaces) {
    constexpr std::size_t most_writes = 4096;
    std::vector<Index>& writes = known(buffer).unread_writes;
    if (replaces || writes.size() == most_writes) writes.clear();
    writes.push_back(static_cast<Index>(trace_.views.size() - 1));
  }

  void on_completion(RuleContext& /*context*/, const state::PendingCopy& copy, const Completion& completion,
                     Verdict verdict) override {
    const auto index = copies_.extract(completion.copy_id);
    if (!index) return;
    Step& step = trace_.steps[index.mapped()];
    // Unless the copy is to blame, a host that polls a download may have changed the destination since.
    const bool arrived = verdict == Verdict::verified || verdict == Verdict::mismatch ||
                         (completion.after && copy.direction != Direction::download);
    if (!arrived) step.delivery = Delivery::unverified;
    if (verdict == Verdict::mismatch) step.delivery = Delivery::harmed;
    if (const std::optional<Digest> digest = arrived ? completion.after : completion.source) step.value = raw(*digest);
  }

  Index snapshot_of(const state::BufferResult& buffer_result, const std::optional<Summary>& summary) {
    if (!summary) return no_index;
    const Statistics& statistics = summary->statistics;
    SnapshotDetails details{statistics, buffer_result.scan.contents.size, summary->part_size};
    std::copy_n(summary->parts.begin(), std::min(summary->parts.size(), details.parts.size()), details.parts.begin());
    Hash hash = details.size;
    for (const std::uint32_t part : details.parts) hash = mixed(hash, part);

    Known freed;
    const auto found = buffers_.find(buffer_result.buffer->id);
    Known& own = found != buffers_.end() ? found->second : freed;
    if (own.snapshot != no_index && trace_.snapshots[own.snapshot].hash == hash &&
        own.read_as == buffer_result.scan.element)
      return own.snapshot;
    own.read_as = buffer_result.scan.element;
    return own.snapshot = trace_.snapshots.add(
               {hash, mixed(mixed(statistics.count, statistics.nans), statistics.infinities), statistics.minimum,
                statistics.maximum, statistics.mean, summary->norm, summary->projection,
                static_cast<float>(statistics.count - statistics.nans - statistics.infinities),
                static_cast<std::uint32_t>(summary->addresses)},
               details);
  }

  void on_launch_result(RuleContext& /*context*/, const state::LaunchResult& launch_result) override {
    const auto due = due_.extract(launch_result.epoch.tick);
    if (!due) return;
    trace_.has_summaries = true;
    Index next = due.mapped().first_view;
    for (const auto* list : {&launch_result.buffers, &launch_result.slices}) {
      for (const state::BufferResult& buffer_result : *list) {
        if (buffer_result.from_trace || buffer_result.scan.is_blind()) continue;
        View& view = trace_.views.at(next++);
        view.before = snapshot_of(buffer_result, buffer_result.before);
        view.after = snapshot_of(buffer_result, buffer_result.after);
        if (buffer_result.before && buffer_result.after)
          view.change = change_between(*buffer_result.before, *buffer_result.after);
      }
    }
    for (const auto& [write, reader] : due.mapped().writes) {
      trace_.views[write].after = trace_.views[reader].before;
      trace_.views[write].element = trace_.views[reader].element;
    }
  }

  void on_retired(RuleContext& /*context*/, const Buffer& buffer) override { buffers_.erase(buffer.id); }

  Trace& trace_;
  Labels labels_;
  std::unordered_map<BufferId, Known> buffers_;
  std::unordered_map<Tick, Due> due_;
  std::unordered_map<CopyId, Index> copies_;
  std::map<std::pair<state::StreamId, std::uint32_t>, Index> sequences_;  // by stream and thread
  std::deque<std::pair<Tick, Index>> launches_;
};

}  // namespace

void TraceBuilder::begin_process(ProcessRecord record) {
  trace_.cut |= record.cut || record.still_running;
  ProcessRecord& own = trace_.processes.emplace_back(std::move(record));
  replay_.emplace(own, std::make_unique<StepRecorder>(trace_));
}

void TraceBuilder::feed(const Event& event) {
  if (!replay_) return;
  if (const auto* call = std::get_if<Call>(&event)) trace_.outcomes.emplace(call->api, call->status);
  replay_->feed(event);
}

Trace TraceBuilder::finish() && {
  replay_.reset();
  return std::move(trace_);
}

}  // namespace cuaudit::compare
