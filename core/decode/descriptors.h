// Turns the driver's descriptions of copies into the model's.
#pragma once

#include <cuda.h>

#include <algorithm>
#include "core/model/operation.h"

namespace cuaudit::decode {

// Linear memory, entered at `origin`. `rows` is the height of one plane.
Endpoint linear_end(DeclaredKind declared, Address start, Offset3 origin, Bytes pitch, std::uint64_t rows);

inline Endpoint array_end(const void* array, Offset3 origin) {
  return {.declared = DeclaredKind::array, .address = address_of(array), .origin = origin};
}

struct DriverEnd {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  Offset3 origin;
  Bytes pitch;
  std::uint64_t rows;
};
Endpoint end_of(const DriverEnd& end, const Shape& shape);

// For CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER.
template <class Description>
Copy copy_of(const Description& it) {
  const Shape shape{it.WidthInBytes, it.Height, it.Depth};
  return {end_of({it.dstMemoryType,
                  it.dstHost,
                  it.dstDevice,
                  it.dstArray,
                  {it.dstXInBytes, it.dstY, it.dstZ},
                  it.dstPitch,
                  it.dstHeight},
                 shape),
          end_of({it.srcMemoryType,
                  it.srcHost,
                  it.srcDevice,
                  it.srcArray,
                  {it.srcXInBytes, it.srcY, it.srcZ},
                  it.srcPitch,
                  it.srcHeight},
                 shape),
          shape};
}

Copy copy_of(const CUDA_MEMCPY2D& it);

inline Fill fill_of(const CUDA_MEMSET_NODE_PARAMS& it, const void* node) {
  return {linear_end(DeclaredKind::device, Address{it.dst}, {}, it.pitch, it.height),
          {it.width * it.elementSize, std::max<std::size_t>(it.height, 1)},
          it.value,
          it.elementSize,
          handle_of(node)};
}

}  // namespace cuaudit::decode
