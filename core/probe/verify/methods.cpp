#include "core/probe/verify/methods.h"

#include "core/platform/host_memory.h"
#include "core/probe/digest/host_digest.h"
#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {
namespace {

// Above this, the host's threads read pinned memory faster than a kernel does across the bus.
constexpr Bytes kernel_reads_pinned_up_to = Bytes{4} << 20U;

// Up to this, the pool is done with pinned memory in about the time that it takes to wake.
constexpr Bytes worth_a_second_way = Bytes{4} << 20U;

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

Methods for_host(const Copy& copy, const Endpoint& end, bool destination, const Situation& situation) {
  const Range span = end.span(copy.shape);
  if (!platform::is_readable(span, end.pointer)) return none(Verdict::unreadable);
  const bool pinned = end.pointer.memory == Memory::pinned;
  const bool queued = pinned && situation.asynchronous && direction_of(copy) != Direction::on_host;
  const bool in_stream_order = situation.after_the_fact || (queued && (destination || !situation.source_stable));
  Methods methods;
  const bool kernel_safe = !situation.hazards.kernels_beside && end.pointer.block.covers(span);
  if (!in_stream_order) {
    const bool large = pinned && span.size > worth_a_second_way && is_contiguous(end, copy.shape);
    // The kernel's share must not queue behind other work, and a destination is read before the call too.
    if (large && kernel_safe && !situation.asynchronous && !(destination && situation.hazards.stream_busy)) {
      methods.allow(Method::shared);
    } else if (large && queued && situation.source_may_lag && end.pointer.block.covers(span)) {
      methods.allow(Method::background);
    } else {
      methods.allow(Method::now);
    }
    return methods;
  }
  if (!pinned) return none(Verdict::captured);
  if (kernel_safe && span.size <= kernel_reads_pinned_up_to) methods.allow(Method::kernel);
  if (!situation.hazards.host_functions_beside) methods.allow(Method::host_function);
  if (kernel_safe) methods.allow(Method::kernel);
  if (!kernel_safe && end.pointer.block.covers(span) && copy.shape.bytes() <= whole_read_back)
    methods.allow(Method::relay);
  if (!situation.after_the_fact) methods.allow(Method::afterwards);
  return methods;
}

Methods for_device(const Copy& copy, const Endpoint& end, const Situation& situation, const Scratch& scratch) {
  bool kernel_reaches = false;
  if (end.declared != DeclaredKind::array) {
    const Range span = end.span(copy.shape);
    const Located located = locate(end.address);
    const bool managed = located.pointer.memory == Memory::managed;
    if (!located.pointer.block.covers(span) || (managed && !scratch.shares_managed_memory))
      return none(Verdict::unreadable);
    kernel_reaches = managed || located.context == scratch.home.context;
    if (!kernel_reaches && located.context == Handle{} && located.pointer.device == scratch.home.device) {
      kernel_reaches = is_wholly_accessible(*driver(), span);
    }
  }
  const bool small = copy.shape.bytes() <= small_read_back;
  Methods methods;
  // The copy engine answers a tiny copy sooner than a kernel does. And a small asynchronous upload may be a message
  // to a kernel that is launched a moment later and fills the GPU.
  const bool engine_first =
      copy.shape.bytes() <= chunk_size || (small && situation.asynchronous && direction_of(copy) == Direction::upload);
  if (engine_first) methods.allow(Method::read_back);
  if (kernel_reaches && !situation.hazards.kernels_beside) methods.allow(Method::kernel);
  // Large blocks are few, so they go to whole read-backs only where a staging buffer is not safe.
  const bool whole = small || (situation.hazards.host_functions_beside && copy.shape.bytes() <= whole_read_back);
  if (!engine_first && whole) methods.allow(Method::read_back);
  if (!situation.hazards.host_functions_beside) methods.allow(Method::staged);
  return methods;
}

}  // namespace

Methods methods_for(const Copy& copy, bool destination, const Situation& situation, const Scratch& scratch) {
  const Endpoint& end = destination ? copy.to : copy.from;
  if (is_host(end.pointer.memory)) return for_host(copy, end, destination, situation);
  if (end.pointer.memory == Memory::unknown || end.pointer.memory == Memory::unmapped) return none(Verdict::unreadable);
  return for_device(copy, end, situation, scratch);
}

}  // namespace cuaudit::probe
