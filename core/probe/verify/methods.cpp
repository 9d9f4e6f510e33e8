#include "core/probe/verify/methods.h"

#include "core/platform/host_memory.h"
#include "core/probe/digest/host_digest.h"
#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {
namespace {

// Above this, the host's threads read pinned memory faster than a kernel does across the bus.
constexpr Bytes kernel_reads_pinned_up_to = Bytes{4} << 20U;

// Other streams keep the bus busy.
constexpr Bytes kernel_reads_pinned_beside_work = Bytes{1} << 20U;

// Up to this, the pool is done with pinned memory in about the time that it takes to wake.
constexpr Bytes worth_a_second_way = Bytes{4} << 20U;

// Each piece takes three places in the stream's queue, of which an asynchronous copy may have only so many.
constexpr Bytes largest_queued_staging = 32 * staging_size;

Methods none(Verdict why) {
  Methods methods;
  methods.why_none = why;
  return methods;
}

// A reservation may have holes, and a pool or a mapping may be closed to this device.
bool is_wholly_accessible(const Driver& api, Range span) {
  for (Address at = span.begin; at < span.end();) {
    CUdeviceptr base = 0;
    std::size_t size = 0;
    unsigned access = 0;
    if (api.cuMemGetAddressRange(&base, &size, raw(at)) != CUDA_SUCCESS || Address{base} + size <= at ||
        api.cuPointerGetAttribute(&access, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, raw(at)) != CUDA_SUCCESS || access == 0) {
      return false;
    }
    at = Address{base} + size;
  }
  return true;
}

// A small end is read by the copy engine or the host in about the time that a kernel takes to be set aside, and it is
// how the host talks to a kernel that fills the GPU.
bool suits_kernel(const Copy& copy, Placement placement) {
  return placement == Placement::in_stream || (placement == Placement::aside && copy.shape.bytes() > small_read_back);
}

Methods for_host(const Copy& copy, const Endpoint& end, bool destination, const Situation& situation,
                 const Scratch& scratch) {
  const Range span = end.span(copy.shape);
  if (!platform::is_readable(span, end.pointer)) return none(Verdict::unreadable);
  const bool pinned = end.pointer.memory == Memory::pinned;
  const bool queued = pinned && situation.asynchronous && direction_of(copy) != Direction::on_host;
  const bool in_stream_order = situation.after_the_fact || (queued && (destination || !situation.source_stable));
  const Placement placement = placement_for(situation, scratch);
  const bool whole = end.pointer.block.covers(span);

  Methods methods;
  if (!in_stream_order) {
    const bool large = pinned && whole && span.size > worth_a_second_way && is_contiguous(end, copy.shape);
    // The kernel's share must not queue behind other work, and a destination is read before the call too.
    if (large && placement == Placement::in_stream && !situation.asynchronous &&
        !(destination && situation.hazards.stream_busy)) {
      methods.allow(Method::shared);
    } else {
      methods.allow(large && queued && situation.source_may_lag ? Method::background : Method::now);
    }
    return methods;
  }
  if (!pinned) return none(Verdict::captured);
  const Bytes most = situation.hazards.work_beside ? kernel_reads_pinned_beside_work : kernel_reads_pinned_up_to;
  if (whole && suits_kernel(copy, placement) && span.size <= most) methods.allow(Method::kernel);
  methods.allow(Method::host_step);
  return methods;
}

Methods for_device(const Copy& copy, const Endpoint& end, const Situation& situation, const Scratch& scratch) {
  if (end.declared != DeclaredKind::array) {
    const PointerInfo pointer = locate(end.address).pointer;
    const bool closed = pointer.memory == Memory::managed && !scratch.shares_managed_memory;
    if (!pointer.block.covers(end.span(copy.shape)) || closed) return none(Verdict::unreadable);
  }
  const Bytes bytes = copy.shape.bytes();
  const bool small = bytes <= small_read_back;
  // The copy engine answers a tiny blocking copy sooner than a kernel does. And a small asynchronous upload may be a
  // message to a kernel that is launched a moment later and fills the GPU.
  const bool engine_first =
      situation.asynchronous ? small && direction_of(copy) == Direction::upload : bytes <= chunk_size;
  Methods methods;
  if (engine_first) methods.allow(Method::read_back);
  if (suits_kernel(copy, placement_for(situation, scratch)) && kernel_can_read(end, copy.shape, scratch))
    methods.allow(Method::kernel);
  if (!engine_first && small) methods.allow(Method::read_back);
  const bool host_waits = !situation.asynchronous && direction_of(copy) != Direction::on_device;
  if (host_waits || bytes <= largest_queued_staging) methods.allow(Method::staged);
  return methods;
}

}  // namespace

// Each block of the kernels beside this stream could have a multiprocessor to itself, and wait for this very copy.
Placement placement_for(const Situation& situation, const Scratch& scratch) {
  if (situation.hazards.blocks_beside < scratch.multiprocessors && !situation.may_be_overtaken)
    return Placement::in_stream;
  return scratch.starved_probes == 0 ? Placement::aside : Placement::nowhere;
}

bool kernel_can_read(const Endpoint& end, const Shape& shape, const Scratch& scratch) {
  if (end.declared == DeclaredKind::array || is_pageable(end.pointer.memory)) return false;
  const Range span = end.span(shape);
  const Located located = locate(end.address);
  if (!located.pointer.block.covers(span) || located.device_address == Address{}) return false;
  if (located.pointer.memory == Memory::managed) return scratch.shares_managed_memory;
  if (located.pointer.memory == Memory::pinned || located.context == scratch.home.context) return true;
  return located.context == Handle{} && located.pointer.device == scratch.home.device &&
         is_wholly_accessible(*driver(), span);
}

Methods methods_for(const Copy& copy, bool destination, const Situation& situation, const Scratch& scratch) {
  const Endpoint& end = destination ? copy.to : copy.from;
  if (is_host(end.pointer.memory)) return for_host(copy, end, destination, situation, scratch);
  if (end.pointer.memory == Memory::unknown || end.pointer.memory == Memory::unmapped) return none(Verdict::unreadable);
  return for_device(copy, end, situation, scratch);
}

}  // namespace cuaudit::probe
