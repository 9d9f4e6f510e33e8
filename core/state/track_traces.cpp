// The tracker's handling of traces, and of the footprints that they leave for like launches.
#include <algorithm>

#include "core/state/launch_facts.h"
#include "core/state/trace_plan.h"
#include "core/state/tracker.h"

namespace cuaudit::state {
namespace {

std::string_view why_untraced(Tracing tracing) {
  switch (tracing) {
    case Tracing::traced:
      return "a traced launch was not seen to end";
    case Tracing::captured:
      return "every launch was part of a graph, or was made while one was being captured";
    case Tracing::busy:
      return "other work was still running at every launch";
    case Tracing::no_code:
      return "the Sanitizer API did not show the kernel's code";
    case Tracing::no_room:
      return "there was no memory for a trace";
    case Tracing::beside_graph:
      return "a kernel that may wait for other work cannot be traced while the program has graphs";
    default:
      return "the Sanitizer API could not patch the module";
  }
}

void merge(PointerUse& known, const PointerUse& seen) {
  known.read.widen(seen.read);
  known.written.widen(seen.written);
  known.bytes_written = std::max(known.bytes_written, seen.bytes_written);
  if (seen.element != Element::unknown) known.element = seen.element;
  known.grid_is_short = seen.grid_is_short;
  known.store = seen.store;
}

bool writes_only_arguments(const KernelTrace& trace, std::span<const BoundArgument> pointers) {
  return std::ranges::all_of(trace.footprint, [&](const Extent& extent) {
    return extent.does == AccessKind::read || std::ranges::any_of(pointers, [&](const BoundArgument& each) {
             return each.buffer->range().covers(extent.range);
           });
  });
}

}  // namespace

LaunchFacts Tracker::facts_of_launch(const Call& call, const Launch& launch, KernelId id) const {
  return std::make_shared<facts::NumberedLaunch>(facts::NumberedLaunch{
      call.site, std::string(launch.kernel), state_.kernels.launches_of(id) + 1, false, launch_call(state_, launch)});
}

void Tracker::count_untraced(const Call& call, const Launch& launch, KernelId id) {
  if (launch.in_library) return;
  if (launch.tracing != Tracing::not_chosen) return state_.kernels.note_untraced(id, why_untraced(launch.tracing));
  if (!state_.conditions.traces && !call.scans.empty())
    state_.kernels.note_untraced(id, "the Sanitizer API was not in use; see `cuaudit doctor`");
}

void Tracker::note_writer(const BoundArgument& pointer, const PointerUse& use, FunctionRef<LaunchFacts()> launch) {
  const Range written = use.written.from(pointer.argument->address(), pointer.buffer->range());
  Contents& contents = contents_of(state_.buffers.edit(*pointer.buffer));
  if (written.size == 0 || (contents.short_grid && contents.short_grid->written.covers(written))) return;
  contents.short_grid.reset();
  contents.has_bounded_writer |= !use.grid_is_short;
  if (use.grid_is_short && written != contents.range() && !pointer.buffer->mixed)
    contents.short_grid = {launch(), written, use.bytes_written, use.store};
}

const Footprint* Tracker::expect_trace(const Call& call, const Stream& stream, const Launch& launch, KernelId id) {
  count_untraced(call, launch, id);
  const std::vector<BoundArgument> pointers = buffer_pointers(state_.buffers, launch);
  Footprint* footprint = state_.footprints.add_launch(call, launch, pointers.size());
  const auto launch_facts = [&] { return facts_of_launch(call, launch, id); };
  if (launch.tracing == Tracing::traced) {
    expected_trace_ = {
        call, id, footprint, occasion_of(state_, call, pointers),
        TracedLaunch{.launch = launch_facts(), .epoch = {stream.id, state_.now}, .in_library = launch.in_library}};
    return footprint;
  }
  for (std::size_t i = 0; i < pointers.size(); i++) {
    if (const PointerUse* use = footprint != nullptr ? footprint->use_of(i) : nullptr) {
      note_writer(pointers[i], *use, FunctionRef<LaunchFacts()>(launch_facts));
    } else if (pointers[i].may_write()) {
      contents_of(state_.buffers.edit(*pointers[i].buffer)).writers_are_known = false;
    }
  }
  return footprint;
}

void Tracker::apply(const KernelTrace& trace) {
  if (!expected_trace_ || expected_trace_->traced.epoch.tick != trace.of_call) return;
  ExpectedTrace expected = std::move(*expected_trace_);
  expected_trace_.reset();
  const auto& launch = std::get<Launch>(expected.call.operation);
  const auto traced = std::make_shared<TracedLaunch>(std::move(expected.traced));
  traced->trace = trace;
  counters_.count_trace(state_.kernels.note_traced(expected.kernel));
  if (trace.faulted) traced_fault_ = {trace.of_call, trace.fault};

  const std::vector<BoundArgument> pointers = buffer_pointers(state_.buffers, launch);
  const std::vector<PointerUse> uses = uses_of(trace, launch, pointers);
  const auto launch_facts = [&] { return traced->launch; };
  for (std::size_t i = 0; i < pointers.size(); i++) {
    Buffer& buffer = state_.buffers.edit(*pointers[i].buffer);
    note_writer(pointers[i], uses[i], FunctionRef<LaunchFacts()>(launch_facts));
    if (buffer.element == Element::unknown && !buffer.mixed) buffer.element = uses[i].element;
    if (pointers[i].may_write() && pointers[i].argument->passing != Passing::member)
      traced->outputs.push_back(buffer.range().begin);
  }
  for (const Extent& extent : trace.footprint) {
    Buffer* buffer = state_.buffers.live_at(extent.range.begin);
    if (buffer != nullptr && buffer->element == Element::unknown && !buffer->mixed && buffer->escaped)
      buffer->element = extent.element;
  }
  for (const auto& [access, count, only_stored_back] : trace.unwritten_reads) {
    Buffer* buffer = access.shared ? nullptr : state_.buffers.live_at(access.address);
    if (buffer == nullptr) continue;
    contents_of(*buffer);
    facts::Elements where = elements_of(*buffer, access, {access.address, access.size});
    where.count = count;
    traced->poisoned_reads.push_back({access, buffer->scanned, std::move(where)});
  }
  if (Footprint* footprint = expected.footprint) {
    const bool is_first = footprint->traced_at == 0;
    if (is_first) state_.footprints.count_traced_shape(expected.call, launch);
    footprint->traced_at = footprint->launches;
    if (std::ranges::count(footprint->occasions, expected.occasion) == 0)
      footprint->occasions.push_back(expected.occasion);
    footprint->whole = (is_first || footprint->whole) && trace.whole && writes_only_arguments(trace, pointers);
    footprint->overran |= !trace.strays.empty();
    footprint->pointers.resize(uses.size());
    for (std::size_t i = 0; i < uses.size(); i++) merge(footprint->pointers[i], uses[i]);
  }
  if (LaunchResult* launch_result = pending_scans_.find_expected(trace.of_call)) {
    traced->scans_follow = !trace.faulted;
    launch_result->traced = traced;
    launch_result->overruns |= !trace.strays.empty();
    for (const ScanRequest& scan : trace.scans) {
      Buffer* buffer = state_.buffers.live_at(scan.buffer);
      if (buffer == nullptr) break;
      add_slice(*launch_result, *buffer, scan);
      launch_result->slices.back().from_trace = true;
    }
  }
  observer_.on_trace(*traced);
}

}  // namespace cuaudit::state
