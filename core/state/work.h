// A copy, fill or launch with its buffers looked up, as the tracker and the rules share it.
#pragma once

#include <span>
#include <vector>

#include "core/state/buffers.h"

namespace cuaudit::state {

struct BoundEndpoint {
  const Endpoint& end;
  Range span;
  const Buffer* buffer;  // live; may be null
  bool destination;

  [[nodiscard]] facts::Role role() const { return destination ? facts::Role::destination : facts::Role::source; }
  [[nodiscard]] Memory memory() const { return buffer != nullptr ? buffer->memory() : end.pointer.memory; }
  [[nodiscard]] BufferId buffer_id() const { return buffer != nullptr ? buffer->id : BufferId::none; }
};

// A copy, or a fill, which has no source.
struct Transfer {
  Shape shape;
  BoundEndpoint to;
  std::optional<BoundEndpoint> source;
  const Copy* copy = nullptr;
  const Fill* fill = nullptr;

  [[nodiscard]] Bytes bytes() const { return shape.bytes(); }
  [[nodiscard]] facts::TransferKind kind() const {
    return copy != nullptr ? facts::kind_of(direction_of(*copy)) : facts::TransferKind::fill;
  }
  [[nodiscard]] bool is(Direction direction) const { return copy != nullptr && direction_of(*copy) == direction; }

  // Calls `test` on the destination and then the source, until it returns true.
  template <class Test>
  bool any_end(const Test& test) const {
    return test(to) || (source && test(*source));
  }

  // Calls `visit` on each end that lies in a buffer.
  template <class Visit>
  void for_each_buffer(const Visit& visit) const {
    if (to.buffer != nullptr) visit(to);
    if (source && source->buffer != nullptr) visit(*source);
  }
};

struct BoundArgument {
  const Argument* argument;
  const Buffer* buffer;  // live; may be null

  [[nodiscard]] bool may_write() const { return argument->passing != Passing::const_pointer; }
};

struct Kernel {
  const Launch& launch;
  std::span<const BoundArgument> pointers;    // every argument, or word of a struct, that is or may be one
  std::span<const BoundArgument> parameters;  // those that are whole arguments
  bool accepted = false;                      // it ran, or was queued to
  bool may_write_any = false;                 // it may reach buffers that it is not given
  bool uses_host_memory = false;              // pinned or managed, through which it can signal the host
  bool is_seen_outside = false;               // the host or another process can read one of its buffers with no call
  bool may_have_hidden_pointers = false;      // it is given structs that were not wholly searched for pointers
};

Transfer bind_transfer(const Buffers& buffers, const Copy& copy);
Transfer bind_transfer(const Buffers& buffers, const Fill& fill);
// `storage` backs the result's `pointers` and `parameters`.
Kernel bind_arguments(const Buffers& buffers, const Launch& launch, std::vector<BoundArgument>& storage, bool accepted);

// With no signature, the only buffer of a kernel must be its output, and so must one that nothing else has written.
bool is_evident_output(const Kernel& kernel, const Buffer& buffer);

// What a kernel's argument says of its access. `certain` is set only where the signature gives the direction.
inline Access access_of(const Kernel& kernel, const BoundArgument& pointer) {
  const Passing passing = pointer.argument->passing;
  return {.by = Accessor::kernel,
          .writes = pointer.may_write(),
          .certain = passing == Passing::pointer || passing == Passing::const_pointer ||
                     (passing == Passing::untyped && is_evident_output(kernel, *pointer.buffer)),
          .range = {pointer.argument->address(), 1},
          .kernel = kernel.launch.kernel};
}

Access access_of(const Transfer& transfer, const BoundEndpoint& end);

}  // namespace cuaudit::state
