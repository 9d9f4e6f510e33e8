#include "core/state/work.h"

#include <algorithm>

namespace cuaudit::state {
namespace {

// An array has no addresses: its handle stands for all of it.
BoundEndpoint bind_end(const Buffers& buffers, const Endpoint& end, const Shape& shape, bool destination) {
  return {end, end.declared == DeclaredKind::array ? Range{end.address, 1} : end.span(shape), buffers.live(end),
          destination};
}

const Buffer* buffer_of(const Buffers& buffers, const Argument& argument) {
  const Buffer* buffer = buffers.live_at(argument.address());
  const bool is_other_memory =
      buffer != nullptr && (buffer->kind() == AllocationKind::array ||
                            (is_pageable(argument.memory) && buffer->kind() != AllocationKind::registered));
  return is_other_memory ? nullptr : buffer;
}

void note_reach(Kernel& kernel, const Argument& argument, const Buffer* buffer) {
  const Memory memory = buffer != nullptr ? buffer->memory() : argument.memory;
  if (memory == Memory::pinned || memory == Memory::managed) {
    kernel.uses_host_memory = true;
    // The host can store any pointer there without a call.
    if (!argument.typed_pointer() || argument.size <= 1) kernel.may_write_any = true;
  }
  if (buffer == nullptr) {
    // A pointer into no buffer may be one that is offset.
    if (argument.typed_pointer() && argument.value != 0) kernel.may_write_any = true;
    return;
  }
  if (memory != Memory::device || buffer->shared_outside()) kernel.is_seen_outside = true;
  if (buffer->partly_searched && (!argument.typed_pointer() || argument.size == 0))
    kernel.may_have_hidden_pointers = true;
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
  Kernel kernel{.launch = launch,
                .accepted = accepted,
                .may_write_any = !launch.arguments_known || launch.reaches_managed_variables};
  std::uint64_t seen = 0;  // a bit for each buffer, by its id, to spare most searches
  bool has_parameter = false;
  for (const Argument& argument : launch.arguments) {
    if (argument.passing == Passing::scalar) continue;
    const Buffer* buffer = buffer_of(buffers, argument);
    // All that a member says is that the kernel may touch its buffer.
    const auto same_buffer = [&](const BoundArgument& each) { return each.buffer == buffer && each.may_write(); };
    const std::uint64_t bit = buffer != nullptr ? std::uint64_t{1} << raw(buffer->id) % 64 : 0;
    if (argument.passing != Passing::member) {
      has_parameter = true;
    } else if (buffer == nullptr || ((seen & bit) != 0 && std::ranges::any_of(storage, same_buffer))) {
      continue;
    }
    seen |= bit;
    storage.emplace_back() = {&argument, buffer};
    note_reach(kernel, argument, buffer);
  }
  const std::size_t count = storage.size();
  for (std::size_t i = 0; has_parameter && i < count; i++) {
    if (storage[i].argument->passing != Passing::member) storage.push_back(storage[i]);
  }
  kernel.pointers = std::span(storage).first(count);
  kernel.parameters = std::span(storage).subspan(count);
  return kernel;
}

bool is_evident_output(const Kernel& kernel, const Buffer& buffer) {
  const auto in_buffer = [](const BoundArgument& each) { return each.buffer != nullptr; };
  return buffer.written.empty() || std::ranges::count_if(kernel.pointers, in_buffer) == 1;
}

Access access_of(const Transfer& transfer, const BoundEndpoint& end) {
  return {.by = transfer.copy != nullptr ? Accessor::copy : Accessor::fill,
          .writes = end.destination,
          .certain = end.span.size == transfer.bytes() && end.end.declared != DeclaredKind::array,
          .range = end.span};
}

}  // namespace cuaudit::state
