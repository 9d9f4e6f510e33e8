// The tracker's handling of graphs.
#include "core/state/tracker.h"

namespace cuaudit::state {

void Tracker::apply(const Call& call, const GraphBuild& build) {
  if (!call.succeeded()) return;
  for (const Launch& launch : build.launches) {
    if (launch.tracing != Tracing::not_chosen) count_untraced(call, launch, state_.kernels.identify(launch));
  }
  Graph& graph = state_.graphs[build.graph];
  // Version 1 of the log has an edit as a graph with nothing in it.
  const bool unread = !build.complete && build.copies.empty() && build.launches.empty() && graph.built != 0;
  if (build.edits || unread) return graph.edit(build, state_.now);
  Graph fresh;
  fresh.build = build;
  fresh.built = state_.now;
  fresh.last_launch = std::move(graph.last_launch);
  graph = std::move(fresh);
}

void Tracker::queue_graph_transfers(const Call& call, Stream& stream, const Graph& graph, CopyId first) {
  const GraphSummary& summary = graph.summary;
  if (first != CopyId{}) {
    std::uint64_t next = raw(first);
    for (const Copy& copy : graph.build.copies)
      queue_transfer(call, stream, bind_transfer(state_.buffers, copy), CopyId{next++});
  } else {
    for (const Copy& copy : summary.copies) queue_transfer(call, stream, bind_transfer(state_.buffers, copy), {});
    for (std::size_t direction = 0; direction < summary.copy_counts.size(); direction++) {
      const auto [copies, bytes] = summary.copy_counts.at(direction);
      if (copies != 0) counters_.count_captured_copies(call.site, static_cast<Direction>(direction), copies, bytes);
    }
  }
  for (const Fill& fill : summary.fills) queue_transfer(call, stream, bind_transfer(state_.buffers, fill), {});
  for (const Range range : summary.written) {
    Buffer* buffer = state_.buffers.live_at(range.begin);
    if (buffer == nullptr) continue;
    add_access(call, stream, *buffer, {.by = Accessor::copy, .writes = true, .certain = false, .range = range});
    buffer->written.add(range);
    note_write(call, *buffer, Action::used_by_graph);
  }
}

// The whole graph is taken to follow the events that any of its nodes waits for.
void Tracker::queue_graph(const Call& call, Stream& stream, Graph& graph, CopyId first) {
  if (graph.summary_is_stale) graph.summarise(state_.buffers, state_.kernels);
  if (graph.last_launch) state_.streams.follow(stream, *graph.last_launch);
  for (const Handle event : graph.build.awaited_events)
    ordering_.apply({Ordering::stream_waits_for_event, event}, call, state_.now);
  observer_.on_graph_launch(graph, stream);
  expect_graph_scans(call, stream);
  queue_graph_transfers(call, stream, graph, first);
  for (const Launch& launch : graph.summary.launches) {
    queue_kernel(call, stream, bind_arguments(state_.buffers, launch, pointers_, true),
                 state_.kernels.identify(launch));
  }
  for (const auto& [kernel, count] : graph.summary.launch_counts) state_.kernels.count_launches(kernel, count);
  if (graph.summary.blocks != 0) state_.streams.mark_kernel(stream, graph.summary.blocks, state_.now);
  for (const Handle event : graph.build.recorded_events)
    ordering_.apply({Ordering::record_event_unseen, event}, call, state_.now);
  graph.last_launch = state_.streams.position_of(stream, 0);
}

void Tracker::apply(const Call& call, const GraphLaunch& launch) {
  Stream* stream = enter(call);
  if (stream == nullptr) return counters_.count_captured_launch();
  if (!ran_) return;
  const auto found = state_.graphs.find(launch.graph);
  if (found != state_.graphs.end()) queue_graph(call, *stream, found->second, launch.first_copy);
  remember_launch(call, *stream, nullptr, KernelId::none);
  state_.streams.mark(*stream, Queued::work, state_.now);
  // What a graph's uploads carry is not looked at, so any buffer may have been written through it.
  state_.last_unbounded_write = state_.now;
  if (found != state_.graphs.end() && found->second.build.complete) return;

  queue_unbounded_write(*stream);
  state_.streams.mark_kernel(*stream, UINT64_MAX, state_.now);
  for (const Queued kind : {Queued::host_blocking, Queued::host_function, Queued::value_wait})
    state_.streams.mark(*stream, kind, state_.now);
  stream->clock.may_follow_all = state_.now;
  ordering_.forget_unrecorded_events();
  state_.streams.may_have_waited_for(*stream);
}

void Tracker::apply(const Call& /*call*/, const GraphDestroy& destroy) { state_.graphs.erase(destroy.graph); }

}  // namespace cuaudit::state
