// The tracker's handling of a call's scans, and of their results.
#include <algorithm>

#include "core/state/hazards.h"
#include "core/state/launch_facts.h"
#include "core/state/scan_plan.h"
#include "core/state/tracker.h"

namespace cuaudit::state {
namespace {

const std::shared_ptr<Contents>& contents_of(Buffer& buffer) {
  if (buffer.scanned == nullptr)
    buffer.scanned = std::make_shared<Contents>(Contents{buffer.id, buffer.allocation, buffer.site});
  return buffer.scanned;
}

bool is_named(const Kernel& kernel, const Buffer& buffer) {
  return std::ranges::any_of(kernel.pointers, [&](const BoundArgument& each) {
    return each.buffer == &buffer && each.may_write() && each.argument->passing != Passing::member;
  });
}

// Whether the kernel has no way to write but into buffers that `is_scanned` accepts.
template <class Test>
bool writes_only(const Kernel& kernel, const Test& is_scanned) {
  return std::ranges::all_of(kernel.pointers, [&](const BoundArgument& each) {
    if (each.buffer == nullptr) return !each.argument->typed_pointer() || each.argument->value == 0;
    return each.buffer->memory() != Memory::pinned && (!each.may_write() || is_scanned(*each.buffer));
  });
}

}  // namespace

LaunchResult Tracker::launch_result_of(const Call& call, const Stream& stream) {
  LaunchResult launch_result{
      .site = call.site,
      .epoch = {stream.id, state_.now},
      .device = call.device,
      .work_beside = !call.scans.empty() && state_.streams.concurrent_on_device(Queued::work, call)};
  for (ScanRequest scan : call.scans) {
    Buffer* buffer = state_.buffers.live_at(scan.buffer);
    // Another thread has freed it meanwhile, so the results no longer match the scans.
    if (buffer == nullptr) return {};
    const std::shared_ptr<Contents>& contents = contents_of(*buffer);
    if (scan.slice) {
      launch_result.slices.push_back({.buffer = contents, .scan = scan});
      continue;
    }
    const bool written = buffer->last_write > contents->scanned;
    const bool by_kernel = is_by_kernel(buffer->last_write_was);
    const Buffer* neighbour = scan.rear.size != 0 ? state_.buffers.live_at(scan.rear.begin) : nullptr;
    // Another thread has freed the next buffer meanwhile, and may have written it first.
    if (neighbour == nullptr && rear_is_next_buffer(scan, *buffer)) scan.rear = {};
    launch_result.buffers.push_back({.buffer = contents,
                                     .scan = scan,
                                     .previous = contents->scanned,
                                     .overwritten = written && !by_kernel,
                                     .written_unscanned = written && by_kernel,
                                     .mixed = buffer->mixed,
                                     .given_to_kernel = buffer->given_to_kernel,
                                     .neighbour = neighbour != nullptr ? neighbour->site : SiteId::none});
  }
  return launch_result;
}

void Tracker::expect(LaunchResult launch_result) {
  if (launch_result.buffers.empty()) return;
  for (const BufferResult& buffer_result : launch_result.buffers) {
    Contents& contents = *buffer_result.buffer;
    const ScanRequest& scan = buffer_result.scan;
    contents.scanned = state_.now;
    if (scan.contents != contents.range()) continue;
    const bool is_read = scan.current || scan.read_before;
    contents.read_alone = is_read && !launch_result.work_beside ? state_.now : 0;
    contents.read_as = scan.element;
  }
  pending_scans_.expect(std::move(launch_result));
}

void Tracker::expect_launch_scans(const Call& call, const Stream& stream, const Kernel& kernel, KernelId id) {
  if (call.scans.empty() && !state_.conditions.deep) return;
  const Launch& launch = kernel.launch;
  LaunchResult launch_result = launch_result_of(call, stream);
  launch_result.site = call.site;
  launch_result.kernel = id;
  launch_result.caller = launch.caller;
  launch_result.launch = std::make_shared<facts::NumberedLaunch>(
      facts::NumberedLaunch{call.site, std::string(launch.kernel), state_.kernels.count_launches(id, 0) + 1, false,
                            launch_call(state_, launch)});

  const auto is_scanned = [&](const Buffer& buffer) {
    return std::ranges::any_of(call.scans,
                               [&](const ScanRequest& each) { return !each.slice && each.contents == buffer.range(); });
  };
  const auto all_escaped_are_scanned = [&] {
    return state_.all_escaped == 0 && state_.escaped.size() < State::escaped_limit &&
           std::ranges::all_of(state_.escaped, [&](Address each) { return is_scanned(*state_.buffers.live_at(each)); });
  };
  launch_result.complete = !kernel.may_write_any && writes_only(kernel, is_scanned) &&
                           (!may_follow_pointers(state_, kernel.pointers) || all_escaped_are_scanned());
  for (BufferResult& buffer_result : launch_result.buffers)
    buffer_result.named = is_named(kernel, *state_.buffers.live_at(buffer_result.scan.buffer));
  if (launch_result.buffers.empty()) observer_.on_launch_result(launch_result);
  expect(std::move(launch_result));
}

void Tracker::expect_graph_scans(const Call& call, const Stream& stream) {
  if (call.scans.empty()) return;
  LaunchResult launch_result = launch_result_of(call, stream);
  launch_result.launch =
      std::make_shared<facts::NumberedLaunch>(facts::NumberedLaunch{.site = call.site, .graph = true});
  expect(std::move(launch_result));
}

void Tracker::expect_copy_scans(const Call& call, const Stream& stream, const Transfer& transfer) {
  if (call.scans.empty() || !call.succeeded() || !transfer.source || transfer.source->buffer == nullptr) return;
  LaunchResult launch_result = launch_result_of(call, stream);
  launch_result.direction = direction_of(*transfer.copy);
  launch_result.copied_from = transfer.source->span;
  launch_result.copied_to = transfer.to.span;
  launch_result.has_gaps = transfer.source->span.size != transfer.bytes();
  expect(std::move(launch_result));
  if (transfer.to.buffer != nullptr && transfer.to.buffer->element == Element::unknown &&
      !transfer.source->buffer->mixed)
    state_.buffers.edit(*transfer.to.buffer).element = transfer.source->buffer->element;
}

void Tracker::add_change(const LaunchResult& launch_result, const BufferResult& buffer_result) {
  Buffer* buffer = state_.buffers.live_at(buffer_result.scan.buffer);
  if (buffer == nullptr || buffer->id != buffer_result.buffer->id || !buffer_result.before || !buffer_result.after)
    return;
  const auto& before = buffer_result.before->parts;
  const auto& after = buffer_result.after->parts;
  const auto first = std::ranges::mismatch(before, after).in1;
  const auto last = std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first.base();
  if (first >= last) return;
  const Bytes begin = times(static_cast<Bytes>(first - before.begin()), buffer_result.after->part_size);
  const Bytes end = times(static_cast<Bytes>(last - before.begin()), buffer_result.after->part_size);
  histories_.add(*buffer, {.action = Action::changed_by_kernel,
                           .verdict = Verdict::unfinished,
                           .site = launch_result.site,
                           .stream = raw(launch_result.epoch.stream),
                           .kernel = launch_result.kernel,
                           .count = 1,
                           .first = launch_result.epoch.tick,
                           .last = launch_result.epoch.tick,
                           .offset = begin,
                           .bytes = std::min(end, buffer->range().size) - std::min(begin, buffer->range().size)});
}

void Tracker::apply(const ScanResults& scan_results) {
  const auto judge = [this](LaunchResult& launch_result) {
    for (const BufferResult& buffer_result : launch_result.buffers) add_change(launch_result, buffer_result);
    observer_.on_launch_result(launch_result);
  };
  pending_scans_.receive(scan_results, state_.streams, FunctionRef<void(LaunchResult&)>(judge));
}

}  // namespace cuaudit::state
