// The tracker's handling of what the program says of its memory.
#include "core/state/tracker.h"

namespace cuaudit::state {
namespace {

// From now on the buffer is the View's elements alone.
void leave_out_header(Buffer& buffer, Bytes view_size) {
  constexpr Bytes header_alignment = 128;
  const Bytes header = buffer.range().size - view_size;
  if (view_size == 0 || header == 0 || header % header_alignment != 0 || header > front_redzone_size ||
      buffer.scanned != nullptr || !buffer.written.empty())
    return;
  buffer.header = header;
  buffer.allocation.range = {buffer.range().begin + header, view_size};
}

}  // namespace

void Tracker::add_region(Buffer& buffer, const Region& region) {
  if (region.range.size == 0 || !buffer.range().covers(region.range)) return;
  buffer.regions.add(region);
  buffer.mixed = true;
}

void Tracker::apply(const Annotation& annotation) {
  using Says = Annotation::Says;
  const auto& [says, range, site] = annotation;
  if (says == Says::reset && range.begin == Address{}) {
    for (auto& [address, buffer] : state_.buffers.all()) buffer.regions.clear();
  }
  Buffer* buffer = state_.buffers.live_at(range.begin);
  if (buffer == nullptr || buffer->kind() == AllocationKind::array) return;
  if (says == Says::reset) return buffer->regions.clear();
  if (says == Says::region) return add_region(*buffer, {range, site});
  if (Region* region = buffer->regions.from(range.begin)) {
    if (says == Says::resize) add_region(*buffer, {range, region->site});
    if (says == Says::release) region->released_at = site;
    if (says == Says::name) region->site = site;
  } else if ((says == Says::name || says == Says::view) && range.begin == buffer->range().begin) {
    if (says == Says::view) leave_out_header(*buffer, range.size);
    buffer->site = site;
    if (buffer->scanned != nullptr) buffer->scanned->site = site;
    histories_.rename(*buffer);
  }
}

}  // namespace cuaudit::state
