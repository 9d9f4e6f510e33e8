#include <span>

#include "core/decode/decoders.h"
#include "core/decode/descriptors.h"

namespace cuaudit::decode {
constexpr int in_stream_order = 1;

struct BatchAttributes {
  int source_order;
  std::array<int, 4> location_hints;
  unsigned flags;
};

// Linear memory is {pointer, row length, rows in a layer, hint}, and an array is {handle, x, y, z}.
struct BatchOperand {
  int type;
  Pointer start;
  std::array<Size, 3> numbers;

  [[nodiscard]] Endpoint end(const cudaExtent& extent) const {
    constexpr int array_type = 2;
    if (type == array_type) return array_end(start, {numbers[0], numbers[1], numbers[2]});
    return linear_end(DeclaredKind::any, address_of(start), {}, numbers[0] != 0 ? numbers[0] : extent.width,
                      numbers[1] != 0 ? numbers[1] : extent.height);
  }
};

struct BatchCopy3d {
  BatchOperand from, to;
  cudaExtent extent;
  int source_order;
  unsigned flags;
};

void copy_batch(Request& request, const Pointer* to, const Pointer* from, const Size* bytes, Size count,
                const BatchAttributes* attributes, const Size* /*indices*/, Size attribute_count, Pointer stream,
                Pointer old_stream) {
  request.set_stream(request.old_batch_abi ? old_stream : stream);
  if (!is_readable(to, count) || !is_readable(from, count) || !is_readable(bytes, count) ||
      !is_readable(attributes, attribute_count))
    return;
  auto& batch = request.call.operation.emplace<CopyBatch>();
  for (Size i = 0; i < count; i++)
    batch.copies.push_back({{.address = address_of(to[i])}, {.address = address_of(from[i])}, {bytes[i]}});
  for (Size i = 0; i < attribute_count; i++)
    request.sources_read_early |= attributes[i].source_order != in_stream_order;
}

void copy_batch_3d(Request& request, Size count, const BatchCopy3d* copies, Size /*flags*/, Pointer stream,
                   Pointer old_stream) {
  request.set_stream(request.old_batch_abi ? old_stream : stream);
  if (!is_readable(copies, count)) return;
  auto& batch = request.call.operation.emplace<CopyBatch>();
  for (const BatchCopy3d& it : std::span(copies, count)) {
    batch.copies.push_back(
        {it.to.end(it.extent), it.from.end(it.extent), {it.extent.width, it.extent.height, it.extent.depth}});
    request.sources_read_early |= it.source_order != in_stream_order;
  }
}

void copy_with_attributes(Request& request, Pointer to, Pointer from, Size bytes, const BatchAttributes* attributes,
                          Pointer stream) {
  copy_batch(request, &to, &from, &bytes, 1, attributes, nullptr, attributes != nullptr ? 1 : 0, stream, stream);
}

void copy_3d_with_attributes(Request& request, const BatchCopy3d* copy, Size flags, Pointer stream) {
  copy_batch_3d(request, 1, copy, flags, stream, stream);
}

// How much it writes is known only on the GPU, so it counts as a kernel whose arguments are unknown.
void decompress_batch(Request& request, Pointer /*parameters*/, Size /*count*/, unsigned /*flags*/,
                      Pointer /*failed_index*/, Pointer stream) {
  request.call.operation = Launch{.kernel = intern("cuMemBatchDecompressAsync")};
  request.set_stream(stream);
}

}  // namespace cuaudit::decode
