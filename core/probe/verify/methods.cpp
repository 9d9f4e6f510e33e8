#include "core/probe/verify/methods.h"

#include "core/platform/host_memory.h"
#include "core/platform/workers.h"
#include "core/probe/digest/host_digest.h"
#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {
namespace {

// Above this, the host's threads read pinned memory faster than a kernel does across the bus.
constexpr Bytes kernel_reads_pinned_up_to = Bytes{4} << 20U;

// Other streams keep the bus busy.
constexpr Bytes kernel_reads_pinned_beside_work = Bytes{1} << 20U;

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
bool suits_kernel(const Copy& copy, const Endpoint& end, Placement placement, const Scratch& scratch) {
  return (placement == Placement::in_stream ||
          (placement == Placement::aside && copy.shape.bytes() > small_read_back)) &&
         kernel_can_read(end, copy.shape, scratch);
}

Methods for_host(const Copy& copy, const Endpoint& end, bool destination, const CopyContext& context,
                 const Scratch& scratch) {
  const Range span = end.span(copy.shape);
  if (!platform::is_readable(span, end.pointer)) return none(Verdict::unreadable);
  const bool pinned = end.pointer.memory == Memory::pinned;
  const bool queued = pinned && context.asynchronous && direction_of(copy) != Direction::on_host;
  const bool in_stream_order = context.after_the_fact || (queued && (destination || !context.source_stable));
  const Placement placement = placement_for(context.nothing_can_overtake, scratch);

  Methods methods;
  if (!in_stream_order) {
    methods.allow(Method::now);
    return methods;
  }
  if (!pinned) return none(Verdict::captured);
  const Bytes most = context.hazards.work_beside ? kernel_reads_pinned_beside_work : kernel_reads_pinned_up_to;
  // With one processor, a host step competes with the program.
  const bool host_is_quicker = span.size > most && platform::usable_processors() > 1;
  if (!host_is_quicker && !context.kernel_may_be_late && suits_kernel(copy, end, placement, scratch))
    methods.allow(Method::kernel);
  methods.allow(Method::host_step);
  return methods;
}

Methods for_device(const Copy& copy, const Endpoint& end, const CopyContext& context, const Scratch& scratch) {
  if (end.declared != DeclaredKind::array) {
    const PointerInfo pointer = locate(end.address).pointer;
    const bool closed = pointer.memory == Memory::managed && !scratch.shares_managed_memory;
    if (!pointer.block.covers(end.span(copy.shape)) || closed) return none(Verdict::unreadable);
  }
  const Bytes bytes = copy.shape.bytes();
  const Placement placement = placement_for(context.nothing_can_overtake, scratch);
  const bool by_kernel = suits_kernel(copy, end, placement, scratch);
  // The copy engine answers a tiny copy sooner than a kernel does.
  const bool engine_first = context.kernel_may_be_late || bytes <= chunk_size;
  const bool host_waits =
      context.waits_for_peer_copy || (!context.asynchronous && direction_of(copy) != Direction::on_device);
  Methods methods = none(placement == Placement::nowhere ? Verdict::busy
                         : scratch.kernel() == nullptr   ? Verdict::no_resources
                                                         : Verdict::unreadable);
  const auto owner = bytes > staging_size && !by_kernel
                         ? scratch_of_owner(end, copy.shape, scratch, !context.hazards.kernels_pending)
                         : nullptr;
  // On the same GPU its kernel would wait for a time slice. Behind a kernel, its side stream could wait for long.
  const bool owner_first = owner != nullptr && owner->home.device != scratch.home.device &&
                           !context.hazards.kernel_ahead && !context.hazards.may_be_gated;
  if (by_kernel && !engine_first) methods.allow(Method::kernel);
  if (owner_first) methods.allow(Method::in_owner);
  if (bytes <= staging_size) methods.allow(Method::read_back);
  if (host_waits || bytes <= largest_queued_staging) methods.allow(Method::host_step);
  if (by_kernel && engine_first) methods.allow(Method::kernel);
  if (owner != nullptr && !owner_first) methods.allow(Method::in_owner);
  return methods;
}

}  // namespace

bool kernel_can_read(const Endpoint& end, const Shape& shape, const Scratch& scratch) {
  if (end.declared == DeclaredKind::array || is_pageable(end.pointer.memory)) return false;
  const Range span = end.span(shape);
  const Located located = locate(end.address);
  if (!located.pointer.block.covers(span) || located.device_address == Address{}) return false;
  if (located.pointer.memory == Memory::managed) return scratch.shares_managed_memory;
  const bool pinned = located.pointer.memory == Memory::pinned;
  if (located.context != Handle{}) return pinned || located.context == scratch.home.context;
  return (pinned || located.pointer.device == scratch.home.device) && is_wholly_accessible(*driver(), span);
}

Methods methods_for(const Copy& copy, bool destination, const CopyContext& context, const Scratch& scratch) {
  const Endpoint& end = destination ? copy.to : copy.from;
  if (is_host(end.pointer.memory)) return for_host(copy, end, destination, context, scratch);
  if (end.pointer.memory == Memory::unknown || end.pointer.memory == Memory::unmapped) return none(Verdict::unreadable);
  return for_device(copy, end, context, scratch);
}

}  // namespace cuaudit::probe
