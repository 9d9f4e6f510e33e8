#include "core/rules/engine/auditor.h"

#include <algorithm>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

// Whether the host has waited for the copy, and so for its stream, when the call returns.
bool blocks_host(const Call& call, const Transfer& transfer) {
  if (call.is_async())
    return transfer.is(Direction::download) && transfer.to.buffer == nullptr &&
           transfer.to.end.pointer.memory != Memory::pinned;
  return transfer.any_end([&](const BoundEndpoint& end) {
    const Memory memory = end.buffer != nullptr ? end.buffer->memory() : end.end.pointer.memory;
    return memory == Memory::pinned || (transfer.copy != nullptr && (is_on_host(end.end) || memory == Memory::managed));
  });
}

bool outlives_reset(AllocationKind kind) { return kind == AllocationKind::pooled || kind == AllocationKind::mapped; }

}  // namespace

Auditor::Auditor(RecordSink& sink)
    : histories_(sink), counters_(sink), tracker_(state_, histories_, counters_), findings_(sink) {
  for (const RuleDefinition* definition : all_rules()) {
    if (definition->make == nullptr) continue;
    MadeCheck made = definition->make();
    if (made.sees_launches) launch_checks_.push_back(made.check.get());
    if (made.sees_calls) call_checks_.push_back(made.check.get());
    checks_.push_back(std::move(made.check));
  }
}

void Auditor::feed(const Event& event) {
  std::visit([this](const auto& each) { feed(each); }, event);
}

void Auditor::feed(const Call& call) {
  state_.now++;
  counters_.count_call(call);
  RuleContext context = context_of(call);
  const bool reads_error = std::holds_alternative<ReadLastError>(call.operation);
  if (is_sticky(call.status)) report_fault(context);
  if (context.undiagnosed_failure() && !reads_error) notify(&Check::on_failure, context);
  std::visit([&](const auto& operation) { act(context, operation); }, call.operation);
  if (!reads_error) explain(context);
  if (context.diagnosed() && !call.succeeded() && !info(call.api).has(trait::driver)) {
    causes_.set_last_error(call.thread, call.status, context.diagnosis());
  }
  for (Check* check : call_checks_) check->after_call(context);
}

void Auditor::explain(RuleContext& context) {
  if (context.undiagnosed_failure()) notify(&Check::on_unexplained, context);
}

void Auditor::report_fault(RuleContext& context) {
  if (causes_.fault != FindingId::none) return;
  std::vector<const RecentLaunch*> suspects;
  for (const RecentLaunch& launch : state_.launches.all()) {
    if (!state_.streams.is_done(launch.epoch)) suspects.push_back(&launch);
  }
  const auto elsewhere = [&](const RecentLaunch* launch) { return launch->context != context.call.context; };
  if (!std::all_of(suspects.begin(), suspects.end(), elsewhere)) std::erase_if(suspects, elsewhere);
  std::sort(suspects.begin(), suspects.end(),
            [](const auto* a, const auto* b) { return a->epoch.tick < b->epoch.tick; });
  notify(&Check::on_fault, context, std::span<const RecentLaunch* const>(suspects));
}

void Auditor::feed(const Overrun& overrun) {
  RuleContext context = context_of(overrun.call);
  if (const auto* copy = std::get_if<Copy>(&overrun.call.operation)) {
    notify(&Check::on_overrun, context, bind(state_.buffers, *copy));
  }
}

void Auditor::feed(const Completion& completion) {
  const auto found = state_.copies.find(completion.copy_id);
  if (found == state_.copies.end()) return;
  const PendingCopy copy = found->second;
  const Verdict verdict = tracker_.complete(copy, completion);
  RuleContext context = context_of(no_call_);
  notify(&Check::on_completion, context, copy, completion, verdict);
}

void Auditor::feed(const DriverAttempt& attempt) {
  RuleContext context = context_of(no_call_);
  notify(&Check::on_driver_attempt, context, attempt);
}

Stream* Auditor::enter(RuleContext& context) {
  Stream& stream = state_.streams.enter(context.call);
  context.stream = &stream;
  return stream.capture != StreamId::none && context.call.succeeded() ? nullptr : &stream;
}

void Auditor::retire(RuleContext& context, Buffer& buffer) {
  notify(&Check::on_retired, context, buffer);
  tracker_.retire(context.call, buffer);
}

template <class Test>
void Auditor::retire_if(RuleContext& context, const Test& test) {
  auto& all = state_.buffers.all();
  for (auto next = all.begin(); next != all.end();) {
    Buffer& buffer = (next++)->second;
    if (test(buffer)) retire(context, buffer);
  }
}

void Auditor::act(RuleContext& context, const Allocate& asked) {
  const Call& call = context.call;
  if (!call.succeeded()) {
    explain(context);
    if (context.diagnosed() && !info(call.api).has(trait::benign_failure))
      causes_.allocation_failed(asked, call.site, context.diagnosis());
    return;
  }
  causes_.allocation_succeeded(asked, call.site);
  if (asked.range.begin == Address{} || asked.range.size == 0) return;
  Allocate allocation = asked;
  // A captured allocation belongs to its graph, which makes and frees it again at each launch.
  if (allocation.kind == AllocationKind::pooled && enter(context) == nullptr)
    allocation.kind = AllocationKind::imported;
  const bool borrowed = allocation.kind == AllocationKind::symbol || allocation.kind == AllocationKind::imported;
  const Buffer* known = state_.buffers.live_at(allocation.range.begin);
  if (borrowed && known != nullptr && known->range().covers(allocation.range)) return;
  // Another thread's free of this address may have returned without being recorded yet.
  for (Buffer* stale : state_.buffers.overlapping(allocation.range)) retire(context, *stale);
  notify(&Check::on_born, context, tracker_.allocate(call, allocation));
}

void Auditor::act(RuleContext& context, const Release& release) {
  const Call& call = context.call;
  if (call.is_async() && enter(context) == nullptr) return;
  notify(&Check::on_release, context, release);
  if (!call.succeeded()) return;
  bool waits = release.range.begin != Address{} && !call.is_async() && release.kind != AllocationKind::mapped;
  for (Buffer* buffer : state_.buffers.overlapping({release.range.begin, std::max<Bytes>(release.range.size, 1)})) {
    waits &= buffer->kind() != AllocationKind::pooled;
    if (buffer->born <= call.entered) retire(context, *buffer);
  }
  if (waits) state_.streams.wait_for_context(call.context, release.kind == AllocationKind::device ? call.entered : 0);
}

void Auditor::act(RuleContext& /*context*/, const Export& exported) {
  if (Buffer* buffer = state_.buffers.live_at(exported.address)) buffer->exported = true;
}

void Auditor::act(RuleContext& context, const Reset& reset) {
  if (!context.call.succeeded()) return;
  retire_if(context, [&](const Buffer& buffer) {
    const bool owned =
        reset.context != Handle{} || reset.device < 0 ? buffer.context == reset.context : buffer.device == reset.device;
    return owned && !outlives_reset(buffer.kind());
  });
  state_.streams.forget_context(reset.context);
}

void Auditor::act(RuleContext& context, const Unload& /*unload*/) {
  retire_if(context, [](const Buffer& buffer) { return buffer.kind() == AllocationKind::symbol; });
}

void Auditor::adopt_symbol(const Call& call, const Endpoint& end) {
  const Range block = end.pointer.block;
  if (end.declared != DeclaredKind::symbol || block.size == 0 || !state_.buffers.overlapping(block).empty()) return;
  tracker_.allocate(call, {.kind = AllocationKind::symbol, .range = block});
}

void Auditor::transfer(RuleContext& context, Stream& stream, const Transfer& transfer) {
  notify(&Check::on_transfer, context, transfer);
  const Call& call = context.call;
  explain(context);
  if (!call.succeeded() && context.diagnosed() && !transfer.is(Direction::download)) {
    causes_.missed_write(transfer.to.buffer, {context.diagnosis(), state_.now});
  }
  tracker_.transfer(call, stream, transfer, transfer.copy != nullptr ? transfer.copy->copy_id : CopyId{});
  if (!call.succeeded() || !blocks_host(call, transfer)) return;
  // A small upload from pageable memory can return before the work ahead of it has run.
  constexpr Bytes staged_at_once = 65536;
  const bool staged = transfer.copy != nullptr && is_pageable(transfer.copy->from.pointer.memory);
  if (staged && transfer.is(Direction::upload) && transfer.bytes() <= staged_at_once) {
    state_.streams.may_have_waited_for(stream);
  } else {
    state_.streams.wait_for(stream, Streams::horizon_of(call, state_.now));
  }
}

void Auditor::act(RuleContext& context, const Copy& copy) {
  Stream* stream = enter(context);
  if (stream == nullptr || (copy.shape.bytes() == 0 && context.call.succeeded())) return;
  adopt_symbol(context.call, copy.to);
  adopt_symbol(context.call, copy.from);
  transfer(context, *stream, bind(state_.buffers, copy));
}

void Auditor::act(RuleContext& context, const CopyBatch& batch) {
  for (const Copy& copy : batch.copies) act(context, copy);
}

void Auditor::act(RuleContext& context, const Fill& fill) {
  Stream* stream = enter(context);
  if (stream != nullptr && fill.shape.bytes() != 0) transfer(context, *stream, bind(state_.buffers, fill));
}

void Auditor::act(RuleContext& context, const Launch& launch) {
  Stream* stream = enter(context);
  if (stream == nullptr) return;
  const Kernel kernel = bind_arguments(state_.buffers, launch, pointers_);
  for (Check* check : launch_checks_) check->on_launch(context, kernel);
  tracker_.launch(context.call, *stream, kernel);
  if (context.call.succeeded()) {
    state_.launches.add(context.call, {stream->id, state_.now}, &launch);
  } else if (context.diagnosed()) {
    const Causes::Missed missed{context.diagnosis(), state_.now, true};
    if (!launch.arguments_known) causes_.missed_write(nullptr, missed);
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.buffer != nullptr && pointer.may_write()) causes_.missed_write(pointer.buffer, missed);
    }
  }
  if (launch.outcome && is_sticky(*launch.outcome)) report_fault(context);
  // The wait that --deep adds clears a kernel of any later fault, but it orders nothing for the program.
  if (launch.outcome == Status::success) state_.launches.forget(stream->id);
}

void Auditor::act(RuleContext& context, const GraphBuild& build) {
  if (context.call.succeeded()) state_.graphs[build.graph] = {build, state_.now};
}

void Auditor::run_graph(RuleContext& context, Stream& stream, const Graph& graph, CopyId first) {
  const Call& call = context.call;
  notify(&Check::on_graph_launch, context, graph);
  std::uint64_t copy_id = raw(first);
  for (const Copy& copy : graph.build.copies) {
    tracker_.transfer(call, stream, bind(state_.buffers, copy), first == CopyId{} ? first : CopyId{copy_id++});
  }
  for (const Fill& fill : graph.build.fills) tracker_.transfer(call, stream, bind(state_.buffers, fill), {});
  for (const Launch& launch : graph.build.launches)
    tracker_.launch(call, stream, bind_arguments(state_.buffers, launch, pointers_));
}

void Auditor::act(RuleContext& context, const GraphLaunch& launch) {
  Stream* stream = enter(context);
  if (stream == nullptr || !context.call.succeeded()) return;
  const auto found = state_.graphs.find(launch.graph);
  if (found != state_.graphs.end()) run_graph(context, *stream, found->second, launch.first_copy);
  state_.launches.add(context.call, {stream->id, state_.now}, nullptr);
  // What a graph's uploads carry is not looked at, so any buffer may have been written through it.
  state_.last_unbounded = state_.streams.queue(*stream, state_.now).tick;
  if (found == state_.graphs.end() || !found->second.build.complete) {
    tracker_.unbounded_work(*stream);
    stream->last_host_blocking = stream->last_host_function = stream->last_signal = state_.now;
    state_.streams.may_have_waited_for(*stream);
  }
}

void Auditor::act(RuleContext& /*context*/, const GraphDestroy& destroy) { state_.graphs.erase(destroy.graph); }

void Auditor::act(RuleContext& context, const Order& order) {
  // A capture is over even if ending it fails.
  if (context.call.succeeded() || order.ordering == Ordering::end_capture)
    state_.streams.apply(order, context.call, state_.now);
}

void Auditor::act(RuleContext& context, const EnablePeer& /*peer*/) {
  state_.peers_enabled |= context.call.succeeded() || context.call.status == Status::peer_already_enabled;
}

void Auditor::act(RuleContext& context, const ReadLastError& read) {
  for (const FindingId failure : causes_.read_last_error(context.call.thread, context.call.status, read.clears)) {
    findings_.add_reader(failure, context.call.site);
  }
}

}  // namespace cuaudit::rules
