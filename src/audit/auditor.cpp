#include "audit/auditor.h"

#include <algorithm>

#include "audit/rules/all.h"

namespace cuaudit::audit {
namespace {

// Whether the host has waited for the copy, and so for its stream, when the call returns.
bool blocks_host(const Call& call, const Transfer& transfer) {
  if (call.is_async())
    return transfer.is(Direction::download) && transfer.to.buffer == nullptr &&
           transfer.to.end.place.memory != Memory::pinned;
  return transfer.any_end([&](const BoundEnd& end) {
    const Memory memory = end.buffer != nullptr ? end.buffer->memory() : end.end.place.memory;
    return memory == Memory::pinned || (transfer.copy != nullptr && (is_on_host(end.end) || memory == Memory::managed));
  });
}

bool outlives_reset(Origin origin) { return origin == Origin::pooled || origin == Origin::mapped; }

}  // namespace

Auditor::Auditor(LedgerSink& sink)
    : stories_(sink), tallies_(sink), tracker_(state_, stories_, tallies_), findings_(sink) {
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
  tallies_.count_call(call);
  Scene scene = scene_of(call);
  const bool reads_error = std::holds_alternative<ReadLastError>(call.operation);
  if (is_sticky(call.status)) report_fault(scene);
  if (scene.undiagnosed_failure() && !reads_error) notify(&Check::on_failure, scene);
  std::visit([&](const auto& operation) { act(scene, operation); }, call.operation);
  if (!reads_error) explain(scene);
  if (scene.diagnosed() && !call.succeeded() && !info(call.api).has(trait::driver)) {
    causes_.set_last_error(call.thread, call.status, scene.diagnosis());
  }
  for (Check* check : call_checks_) check->after_call(scene);
}

void Auditor::explain(Scene& scene) {
  if (scene.undiagnosed_failure()) notify(&Check::on_unexplained, scene);
}

void Auditor::report_fault(Scene& scene) {
  if (causes_.fault != FindingId::none) return;
  std::vector<const RecentLaunch*> suspects;
  for (const RecentLaunch& launch : state_.launches.all()) {
    if (!state_.streams.is_done(launch.stamp)) suspects.push_back(&launch);
  }
  const auto elsewhere = [&](const RecentLaunch* launch) { return launch->context != scene.call.context; };
  if (!std::all_of(suspects.begin(), suspects.end(), elsewhere)) std::erase_if(suspects, elsewhere);
  std::sort(suspects.begin(), suspects.end(),
            [](const auto* a, const auto* b) { return a->stamp.tick < b->stamp.tick; });
  notify(&Check::on_fault, scene, std::span<const RecentLaunch* const>(suspects));
}

void Auditor::feed(const Overrun& overrun) {
  Scene scene = scene_of(overrun.call);
  if (const auto* copy = std::get_if<Copy>(&overrun.call.operation)) {
    notify(&Check::on_overrun, scene, bind(state_.buffers, *copy));
  }
}

void Auditor::feed(const Completion& completion) {
  const auto found = state_.copies.find(completion.ticket);
  if (found == state_.copies.end()) return;
  const PendingCopy copy = found->second;
  const Verdict verdict = tracker_.complete(copy, completion);
  Scene scene = scene_of(no_call_);
  notify(&Check::on_completion, scene, copy, completion, verdict);
}

void Auditor::feed(const DriverAttempt& attempt) {
  Scene scene = scene_of(no_call_);
  notify(&Check::on_driver_attempt, scene, attempt);
}

Stream* Auditor::enter(Scene& scene) {
  Stream& stream = state_.streams.enter(scene.call);
  scene.stream = &stream;
  return stream.capture != StreamId::none && scene.call.succeeded() ? nullptr : &stream;
}

void Auditor::retire(Scene& scene, Buffer& buffer) {
  notify(&Check::on_retired, scene, buffer);
  tracker_.retire(scene.call, buffer);
}

template <class Test>
void Auditor::retire_if(Scene& scene, const Test& test) {
  auto& all = state_.buffers.all();
  for (auto next = all.begin(); next != all.end();) {
    Buffer& buffer = (next++)->second;
    if (test(buffer)) retire(scene, buffer);
  }
}

void Auditor::act(Scene& scene, const Allocate& asked) {
  const Call& call = scene.call;
  if (!call.succeeded()) {
    explain(scene);
    if (scene.diagnosed() && !info(call.api).has(trait::minor))
      causes_.allocation_failed(asked, call.site, scene.diagnosis());
    return;
  }
  causes_.allocation_succeeded(asked, call.site);
  if (asked.range.begin == Address{} || asked.range.size == 0) return;
  Allocate allocation = asked;
  // A captured allocation belongs to its graph, which makes and frees it again at each launch.
  if (allocation.origin == Origin::pooled && enter(scene) == nullptr) allocation.origin = Origin::imported;
  const bool borrowed = allocation.origin == Origin::symbol || allocation.origin == Origin::imported;
  const Buffer* known = state_.buffers.live_at(allocation.range.begin);
  if (borrowed && known != nullptr && known->range().covers(allocation.range)) return;
  // Another thread's free of this address may have returned without being recorded yet.
  for (Buffer* stale : state_.buffers.overlapping(allocation.range)) retire(scene, *stale);
  notify(&Check::on_born, scene, tracker_.allocate(call, allocation));
}

void Auditor::act(Scene& scene, const Release& release) {
  const Call& call = scene.call;
  if (call.is_async() && enter(scene) == nullptr) return;
  notify(&Check::on_release, scene, release);
  if (!call.succeeded()) return;
  bool waits = release.range.begin != Address{} && !call.is_async() && release.origin != Origin::mapped;
  for (Buffer* buffer : state_.buffers.overlapping({release.range.begin, std::max<Bytes>(release.range.size, 1)})) {
    waits &= buffer->origin() != Origin::pooled;
    if (buffer->born <= call.entered) retire(scene, *buffer);
  }
  if (waits) state_.streams.wait_for_context(call.context, release.origin == Origin::device ? call.entered : 0);
}

void Auditor::act(Scene& /*scene*/, const Export& exported) {
  if (Buffer* buffer = state_.buffers.live_at(exported.address)) buffer->exported = true;
}

void Auditor::act(Scene& scene, const Reset& reset) {
  if (!scene.call.succeeded()) return;
  retire_if(scene, [&](const Buffer& buffer) {
    const bool owned =
        reset.context != Handle{} || reset.device < 0 ? buffer.context == reset.context : buffer.device == reset.device;
    return owned && !outlives_reset(buffer.origin());
  });
  state_.streams.forget_context(reset.context);
}

void Auditor::act(Scene& scene, const Unload& /*unload*/) {
  retire_if(scene, [](const Buffer& buffer) { return buffer.origin() == Origin::symbol; });
}

void Auditor::adopt_symbol(const Call& call, const End& end) {
  const Range block = end.place.block;
  if (end.side != Side::symbol || block.size == 0 || !state_.buffers.overlapping(block).empty()) return;
  tracker_.allocate(call, {.origin = Origin::symbol, .range = block});
}

void Auditor::transfer(Scene& scene, Stream& stream, const Transfer& transfer) {
  notify(&Check::on_transfer, scene, transfer);
  const Call& call = scene.call;
  explain(scene);
  if (!call.succeeded() && scene.diagnosed() && !transfer.is(Direction::download)) {
    causes_.missed_write(transfer.to.buffer, {scene.diagnosis(), state_.now});
  }
  tracker_.transfer(call, stream, transfer, transfer.copy != nullptr ? transfer.copy->ticket : Ticket{});
  if (!call.succeeded() || !blocks_host(call, transfer)) return;
  // A small upload from pageable memory can return before the work ahead of it has run.
  constexpr Bytes staged_at_once = 65536;
  const bool staged = transfer.copy != nullptr && is_pageable(transfer.copy->from.place.memory);
  if (staged && transfer.is(Direction::upload) && transfer.bytes() <= staged_at_once) {
    state_.streams.may_have_waited_for(stream);
  } else {
    state_.streams.wait_for(stream, Streams::horizon_of(call, state_.now));
  }
}

void Auditor::act(Scene& scene, const Copy& copy) {
  Stream* stream = enter(scene);
  if (stream == nullptr || (copy.shape.bytes() == 0 && scene.call.succeeded())) return;
  adopt_symbol(scene.call, copy.to);
  adopt_symbol(scene.call, copy.from);
  transfer(scene, *stream, bind(state_.buffers, copy));
}

void Auditor::act(Scene& scene, const CopyBatch& batch) {
  for (const Copy& copy : batch.copies) act(scene, copy);
}

void Auditor::act(Scene& scene, const Fill& fill) {
  Stream* stream = enter(scene);
  if (stream != nullptr && fill.shape.bytes() != 0) transfer(scene, *stream, bind(state_.buffers, fill));
}

void Auditor::act(Scene& scene, const Launch& launch) {
  Stream* stream = enter(scene);
  if (stream == nullptr) return;
  const Kernel kernel = bind(state_.buffers, launch, pointers_);
  for (Check* check : launch_checks_) check->on_launch(scene, kernel);
  tracker_.launch(scene.call, *stream, kernel);
  if (scene.call.succeeded()) {
    state_.launches.add(scene.call, {stream->id, state_.now}, &launch);
  } else if (scene.diagnosed()) {
    const Causes::Missed missed{scene.diagnosis(), state_.now, true};
    if (!launch.arguments_known) causes_.missed_write(nullptr, missed);
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.buffer != nullptr && pointer.may_write()) causes_.missed_write(pointer.buffer, missed);
    }
  }
  if (launch.outcome && is_sticky(*launch.outcome)) report_fault(scene);
  // The wait that --deep adds clears a kernel of any later fault, but it orders nothing for the program.
  if (launch.outcome == Status::success) state_.launches.forget(stream->id);
}

void Auditor::act(Scene& scene, const GraphBuild& build) {
  if (scene.call.succeeded()) state_.graphs[build.graph] = {build, state_.now};
}

void Auditor::run_graph(Scene& scene, Stream& stream, const Graph& graph, Ticket first) {
  const Call& call = scene.call;
  notify(&Check::on_graph_launch, scene, graph);
  std::uint64_t ticket = raw(first);
  for (const Copy& copy : graph.build.copies) {
    tracker_.transfer(call, stream, bind(state_.buffers, copy), first == Ticket{} ? first : Ticket{ticket++});
  }
  for (const Fill& fill : graph.build.fills) tracker_.transfer(call, stream, bind(state_.buffers, fill), {});
  for (const Launch& launch : graph.build.launches)
    tracker_.launch(call, stream, bind(state_.buffers, launch, pointers_));
}

void Auditor::act(Scene& scene, const GraphLaunch& launch) {
  Stream* stream = enter(scene);
  if (stream == nullptr || !scene.call.succeeded()) return;
  const auto found = state_.graphs.find(launch.graph);
  if (found != state_.graphs.end()) run_graph(scene, *stream, found->second, launch.first_ticket);
  state_.launches.add(scene.call, {stream->id, state_.now}, nullptr);
  // What a graph's uploads carry is not looked at, so any buffer may have been written through it.
  state_.last_wild = state_.streams.queue(*stream, state_.now).tick;
  if (found == state_.graphs.end() || !found->second.build.complete) {
    tracker_.wild_work(*stream);
    stream->last_gate = stream->last_host_function = stream->last_signal = state_.now;
    state_.streams.may_have_waited_for(*stream);
  }
}

void Auditor::act(Scene& /*scene*/, const GraphDestroy& destroy) { state_.graphs.erase(destroy.graph); }

void Auditor::act(Scene& scene, const Order& order) {
  // A capture is over even if ending it fails.
  if (scene.call.succeeded() || order.ordering == Ordering::end_capture)
    state_.streams.apply(order, scene.call, state_.now);
}

void Auditor::act(Scene& scene, const EnablePeer& /*peer*/) {
  state_.peers_enabled |= scene.call.succeeded() || scene.call.status == Status::peer_already_enabled;
}

void Auditor::act(Scene& scene, const ReadLastError& read) {
  for (const FindingId failure : causes_.read_last_error(scene.call.thread, scene.call.status, read.clears)) {
    findings_.add_reader(failure, scene.call.site);
  }
}

}  // namespace cuaudit::audit
