// The tracker's handling of kernels.
#include <utility>

#include "core/state/scan_plan.h"
#include "core/state/tracker.h"

namespace cuaudit::state {

void Tracker::queue_unbounded_write(Stream& stream) {
  for (const Queued kind : {Queued::work, Queued::kernel, Queued::unbounded_write})
    state_.streams.mark(stream, kind, state_.now);
  state_.last_unbounded_write = state_.last_kernel = state_.now;
}

inline void Tracker::note_parameter(Stream& stream, Buffer& buffer, const Argument& argument) {
  if (!argument.typed_pointer()) return;
  if (argument.passing == Passing::volatile_pointer) state_.streams.mark(stream, Queued::value_wait, state_.now);
  buffer.element_size = argument.size;
  if (buffer.element != Element::unknown) return;
  buffer.element = element_of(argument);
  if (buffer.untyped_upload && buffer.element != Element::unknown && !buffer.mixed)
    counters_.set_values(*buffer.untyped_upload, buffer.element);
}

inline void Tracker::add_kernel_access(const Call& call, const Stream& stream, const Kernel& kernel,
                                       const BoundArgument& pointer) {
  Buffer& buffer = state_.buffers.edit(*pointer.buffer);
  Access* replaced = buffer.accesses.replaced_by_kernel(stream.id, pointer.argument->address(), pointer.may_write());
  if (replaced == nullptr || !buffer.copies.ids.empty())
    return add_access(call, stream, buffer, access_of(kernel, pointer));
  *replaced = access_of(kernel, pointer);
  stamp(*replaced, call, stream);
}

// A lambda may capture dozens of buffers, so what this does for each is kept short.
void Tracker::queue_kernel(const Call& call, Stream& stream, const Kernel& kernel, KernelId id) {
  const Action given =
      std::holds_alternative<GraphLaunch>(call.operation) ? Action::used_by_graph : Action::given_to_kernel;
  const Step step = step_of(call, &stream, ran_ ? given : Action::kernel_refused, id);
  for (const BoundArgument& pointer : kernel.pointers) {
    if (pointer.buffer == nullptr) continue;
    Buffer& buffer = state_.buffers.edit(*pointer.buffer);
    histories_.add_launch(buffer, step);
    if (!ran_) continue;
    add_kernel_access(call, stream, kernel, pointer);
    buffer.given_to_kernel = true;
    buffer.mixed = buffer.mixed || shows_mixed_types(buffer, *pointer.argument);
    note_parameter(stream, buffer, *pointer.argument);
    if (!pointer.may_write()) continue;
    if (!std::exchange(buffer.writable_by_kernel, true)) buffer.written.add(buffer.range());
    note_write(call, buffer, given);
  }
  if (!ran_) return;

  state_.streams.mark(stream, Queued::work, state_.now);
  state_.streams.mark_kernel(stream, kernel.launch.grid.volume(), state_.now);
  state_.last_kernel = state_.now;
  if (kernel.may_write_any) queue_unbounded_write(stream);
  if (kernel.may_have_hidden_pointers) state_.last_hidden_pointer = state_.now;
  if (kernel.uses_host_memory) {
    // The kernel may raise a flag that the host polls, or wait for one.
    state_.streams.mark(stream, Queued::host_blocking, state_.now);
    state_.streams.wait_for({stream.id, state_.now - 1}, stream.clock, 0);
  }
}

// `launch` is null for a graph.
void Tracker::remember_launch(const Call& call, const Stream& stream, const Launch* launch, KernelId id) {
  static const Launch none;
  const Launch& it = launch != nullptr ? *launch : none;
  state_.launches.add({.site = call.site,
                       .kernel = id,
                       .epoch = {stream.id, state_.now},
                       .dependency = stream.clock.latest,
                       .number = state_.kernels.count_launches(id, 1),
                       .thread = call.thread,
                       .grid = it.grid,
                       .block = it.block,
                       .shared = it.shared,
                       .arguments_known = it.arguments_known,
                       .reads_pageable = it.reads_pageable,
                       .graph = launch == nullptr,
                       .finished = state_.conditions.launch_blocking && call.succeeded()},
                      it.arguments, state_.streams);
}

void Tracker::apply(const Call& call, const Launch& launch) {
  Stream* stream = enter(call);
  if (stream == nullptr) return counters_.count_captured_launch();
  const Kernel kernel = bind_arguments(state_.buffers, launch, pointers_, ran_);
  const KernelId id = state_.kernels.identify(launch);
  observer_.on_launch(kernel, *stream);
  if (ran_)
    expect_launch_scans(call, *stream, launch, id,
                        state_.conditions.deep ? expect_trace(call, *stream, launch, id) : nullptr);
  queue_kernel(call, *stream, kernel, id);
  if (!ran_) return;

  for (const Handle event : launch.events) ordering_.apply({Ordering::record_event_unseen, event}, call, state_.now);
  remember_launch(call, *stream, &launch, id);
}

}  // namespace cuaudit::state
