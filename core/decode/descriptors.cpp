#include "core/decode/descriptors.h"

namespace cuaudit::decode {

Endpoint linear_end(DeclaredKind declared, Address start, Offset3 origin, Bytes pitch, std::uint64_t rows) {
  const Bytes slice = times(pitch, rows);
  return {.declared = declared,
          .address = start + times(origin.z, slice) + times(origin.y, pitch) + origin.x,
          .pitch = pitch,
          .slice = slice};
}

Endpoint end_of(const DriverEnd& end, const Shape& shape) {
  if (end.type == CU_MEMORYTYPE_ARRAY) return array_end(end.array, end.origin);
  // A pitch or height of zero means that the rows are packed.
  const Bytes pitch = end.pitch != 0 ? end.pitch : shape.width;
  const std::uint64_t rows = end.rows != 0 ? end.rows : shape.height;
  if (end.type == CU_MEMORYTYPE_HOST)
    return linear_end(DeclaredKind::host, address_of(end.host), end.origin, pitch, rows);
  return linear_end(end.type == CU_MEMORYTYPE_DEVICE ? DeclaredKind::device : DeclaredKind::any, Address{end.device},
                    end.origin, pitch, rows);
}

Copy copy_of(const CUDA_MEMCPY2D& it) {
  const Shape shape{it.WidthInBytes, it.Height};
  return {end_of({it.dstMemoryType, it.dstHost, it.dstDevice, it.dstArray, {it.dstXInBytes, it.dstY}, it.dstPitch, 0},
                 shape),
          end_of({it.srcMemoryType, it.srcHost, it.srcDevice, it.srcArray, {it.srcXInBytes, it.srcY}, it.srcPitch, 0},
                 shape),
          shape};
}

}  // namespace cuaudit::decode
