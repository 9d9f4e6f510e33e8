#include "core/state/host_outputs.h"

#include <algorithm>

#include "core/state/watches.h"
#include "core/state/work.h"

namespace cuaudit::state {
namespace {

using Outputs = std::optional<std::vector<HostOutput>>;

Range whole_pages(Range range) {
  const std::uint64_t begin = (raw(range.begin) + page_size - 1) / page_size * page_size;
  const std::uint64_t end = raw(range.end()) / page_size * page_size;
  return {Address{begin}, end - std::min(begin, end)};
}

bool is_a(const Buffer* buffer, AllocationKind kind) { return buffer != nullptr && buffer->kind() == kind; }

bool is_on_device(const Buffer* buffer) {
  return is_a(buffer, AllocationKind::device) || is_a(buffer, AllocationKind::pooled);
}

// With any other end the call may wait, or the driver may do the copy on the host.
Outputs outputs_of(const State& state, const Copy& copy) {
  const Buffer* source = state.buffers.live(copy.from);
  const Buffer* destination = state.buffers.live(copy.to);
  if (is_on_device(destination) && (is_on_device(source) || is_a(source, AllocationKind::pinned)))
    return std::vector<HostOutput>();
  if (!is_on_device(source) || !is_a(destination, AllocationKind::pinned) || !copy.shape.flat()) return std::nullopt;
  const Range range = copy.to.span(copy.shape);
  if (!destination->range().covers(range)) return std::nullopt;
  return {{{range, whole_pages(range), source->mixed ? Element::unknown : source->element}}};
}

Outputs outputs_of(const State& state, const Launch& launch) {
  if (!launch.arguments_known || !launch.events.empty()) return std::nullopt;
  std::vector<BoundArgument> pointers;
  if (!bind_arguments(state.buffers, launch, pointers, true).uses_host_memory) return std::vector<HostOutput>();
  std::vector<HostOutput> outputs;
  for (const auto& [argument, buffer] : pointers) {
    if (is_on_device(buffer) || argument->passing == Passing::const_pointer || argument->value == 0) continue;
    if (argument->passing != Passing::pointer ||
        (!is_a(buffer, AllocationKind::pinned) && !is_a(buffer, AllocationKind::managed))) {
      return std::nullopt;
    }
    const Range range = buffer->range();
    outputs.push_back(
        {range, whole_pages({range.begin, range.size + buffer->allocation.padding}), element_of(*argument)});
  }
  return outputs;
}

}  // namespace

Outputs host_outputs(const State& state, const Call& call) {
  // A host function reads earlier results in good time, though later work is already queued.
  if (!call.is_async() || state.streams.any_capture() || state.streams.pending(Queued::host_function) ||
      state.streams.pending(Queued::value_wait)) {
    return std::nullopt;
  }
  Outputs outputs;
  if (const auto* copy = std::get_if<Copy>(&call.operation)) outputs = outputs_of(state, *copy);
  if (const auto* launch = std::get_if<Launch>(&call.operation)) outputs = outputs_of(state, *launch);
  const auto lacks_pages = [](const HostOutput& output) { return output.pages.size == 0; };
  return outputs && std::ranges::none_of(*outputs, lacks_pages) ? outputs : std::nullopt;
}

}  // namespace cuaudit::state
