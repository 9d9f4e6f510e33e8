#include "core/state/work.h"

#include <algorithm>

namespace cuaudit::state {
namespace {

// An array has no addresses: its handle stands for all of it.
BoundEndpoint bind_end(const Buffers& buffers, const Endpoint& end, const Shape& shape, bool destination) {
  return {end, end.declared == DeclaredKind::array ? Range{end.address, 1} : end.span(shape), buffers.live(end),
          destination};
}

}  // namespace

Transfer bind_transfer(const Buffers& buffers, const Copy& copy) {
  return {.shape = copy.shape,
          .to = bind_end(buffers, copy.to, copy.shape, true),
          .source = bind_end(buffers, copy.from, copy.shape, false),
          .copy = &copy};
}

Transfer bind_transfer(const Buffers& buffers, const Fill& fill) {
  return {.shape = fill.shape, .to = bind_end(buffers, fill.to, fill.shape, true), .fill = &fill};
}

Kernel bind_arguments(const Buffers& buffers, const Launch& launch, std::vector<BoundArgument>& storage,
                      bool accepted) {
  storage.clear();
  Kernel kernel{launch, storage, accepted, !launch.arguments_known || launch.reaches_managed_variables};
  std::uint64_t seen = 0;  // a bit for each buffer, by its id, to spare most searches
  for (const Argument& argument : launch.arguments) {
    if (argument.passing == Passing::scalar) continue;
    const Buffer* buffer = buffers.live_at(argument.address());
    if (buffer != nullptr && (buffer->kind() == AllocationKind::array ||
                              (is_pageable(argument.memory) && buffer->kind() != AllocationKind::registered)))
      buffer = nullptr;
    // All that a member says is that the kernel may touch its buffer.
    const auto same_buffer = [&](const BoundArgument& each) { return each.buffer == buffer && each.may_write(); };
    const std::uint64_t bit = buffer != nullptr ? std::uint64_t{1} << raw(buffer->id) % 64 : 0;
    if (argument.passing == Passing::member &&
        (buffer == nullptr || ((seen & bit) != 0 && std::ranges::any_of(storage, same_buffer))))
      continue;
    seen |= bit;
    storage.push_back({&argument, buffer});
    // The host can store any pointer in these without a call. A pointer into no buffer may be one that is offset.
    const Memory memory = buffer != nullptr ? buffer->memory() : argument.memory;
    const bool host_writes_it = memory == Memory::pinned || memory == Memory::managed;
    const bool holds_numbers = argument.typed_pointer() && argument.size > 1;
    kernel.uses_host_memory |= host_writes_it;
    kernel.may_have_hidden_pointers |=
        buffer != nullptr && buffer->partly_searched && (!argument.typed_pointer() || argument.size == 0);
    kernel.may_write_any |= host_writes_it && !holds_numbers;
    kernel.may_write_any |= buffer == nullptr && argument.typed_pointer() && argument.value != 0;
  }

  return kernel;
}

Access access_of(const Kernel& kernel, const BoundArgument& pointer) {
  const Passing passing = pointer.argument->passing;
  // With no signature, the only buffer of a kernel must be its output, and so must one that nothing else has written.
  const auto in_buffer = [](const BoundArgument& each) { return each.buffer != nullptr; };
  const bool evident_output =
      passing == Passing::untyped && (pointer.buffer->written.empty() ||
                                      std::count_if(kernel.pointers.begin(), kernel.pointers.end(), in_buffer) == 1);
  return {.by = Accessor::kernel,
          .writes = pointer.may_write(),
          .certain = passing == Passing::pointer || passing == Passing::const_pointer || evident_output,
          .range = {pointer.argument->address(), 1},
          .kernel = kernel.launch.kernel};
}

Access access_of(const Transfer& transfer, const BoundEndpoint& end) {
  return {.by = transfer.copy != nullptr ? Accessor::copy : Accessor::fill,
          .writes = end.destination,
          .certain = end.span.size == transfer.bytes() && end.end.declared != DeclaredKind::array,
          .range = end.span};
}

}  // namespace cuaudit::state
