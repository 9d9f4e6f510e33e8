// The tracker's handling of a call's scans, and of their results.
#include <algorithm>

#include <utility>
#include "core/state/footprint_scans.h"
#include "core/state/scan_plan.h"
#include "core/state/tracker.h"

namespace cuaudit::state {

Contents& Tracker::contents_of(Buffer& buffer) {
  if (buffer.scanned == nullptr)
    buffer.scanned = std::make_shared<Contents>(Contents{buffer.id, buffer.allocation, buffer.site});
  return *buffer.scanned;
}

void Tracker::add_slice(LaunchResult& launch_result, Buffer& buffer, const ScanRequest& scan) {
  Contents& contents = contents_of(buffer);
  if (!scan.only_read && !scan.whole_pool) contents.note_type({scan.contents, scan.element});
  launch_result.slices.push_back({.buffer = buffer.scanned, .scan = scan});
  if (const Region* region = buffer.regions.at(scan.contents.begin); region != nullptr && region->is_live())
    launch_result.slices.back().region = *region;
}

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
    if (scan.slice) {
      add_slice(launch_result, *buffer, scan);
      continue;
    }
    const Contents& contents = contents_of(*buffer);
    const bool written = buffer->last_write > contents.scanned;
    const bool by_kernel = is_by_kernel(buffer->last_write_was);
    const Buffer* neighbour = scan.rear.size != 0 ? state_.buffers.live_at(scan.rear.begin) : nullptr;
    // Another thread has freed the next buffer meanwhile, and may have written it first.
    if (neighbour == nullptr && rear_is_next_buffer(scan, *buffer)) scan.rear = {};
    launch_result.buffers.push_back({.buffer = buffer->scanned,
                                     .scan = scan,
                                     .previous = contents.scanned,
                                     .overwritten = written && !by_kernel,
                                     .unread = contents.unread,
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
    if (scan.read_before || scan.read_after) contents.unread.reset();
  }
  pending_scans_.expect(std::move(launch_result));
}

void Tracker::expect_launch_scans(const Call& call, const Stream& stream, const Launch& launch, KernelId id,
                                  const Footprint* footprint) {
  if (!call.scans.empty()) {
    LaunchResult launch_result = launch_result_of(call, stream);
    launch_result.kernel = id;
    launch_result.launch = facts_of_launch(call, launch, id);
    launch_result.overruns = footprint != nullptr && footprint->overran;
    expect(std::move(launch_result));
  }
  if (footprint == nullptr || !launch.arguments_known) return;
  const std::vector<BoundArgument> pointers = buffer_pointers(state_.buffers, launch);
  const bool is_small = call.scans.empty() && is_small_launch(state_, launch, pointers, *footprint, 0);
  for (std::size_t i = 0; i < pointers.size(); i++) {
    const auto is_spared = [&](const ScanRequest& scan) {
      return scan.contents == pointers[i].buffer->range() && scan.only_read && !scan.read_after;
    };
    const PointerUse* use = footprint->use_of(i);
    if (use == nullptr || !pointers[i].may_write()) continue;
    const Address begin = pointers[i].buffer->range().begin;
    const bool is_untouched = use->read.empty() && use->written.empty() &&
                              follows_footprint(state_, launch, *footprint, 0) &&
                              std::ranges::count(call.scans, begin, &ScanRequest::buffer) == 0;
    if (!is_small && !is_untouched && std::ranges::none_of(call.scans, is_spared)) continue;
    Buffer& buffer = state_.buffers.edit(*pointers[i].buffer);
    Contents& contents = contents_of(buffer);
    // The last summary goes on standing for the buffer.
    if ((is_small || is_untouched) && contents.read_alone >= buffer.last_write) contents.read_alone = state_.now;
    if (is_untouched) continue;
    if (!use->written.empty() || !contents.unread || !contents.unread->writes)
      contents.unread = {call.site, launch.kernel, state_.kernels.launches_of(id) + 1, !use->written.empty()};
  }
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
  Buffer& source = state_.buffers.edit(*transfer.source->buffer);
  if (transfer.is(Direction::download) && source.writable_by_kernel && source.element_size != 1 &&
      call.scans.front().element == Element::unknown && !std::exchange(source.fetched_untyped, true))
    counters_.count_untyped_buffer();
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
