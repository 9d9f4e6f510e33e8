#include "core/probe/verify/pieces.h"

#include <algorithm>
#include <cstring>

namespace cuaudit::probe {
namespace {

Address address_in(const Endpoint& end, Offset3 at) { return end.address + at.z * end.slice + at.y * end.pitch + at.x; }

bool read_now(const Driver& api, const Endpoint& end, const Piece& piece, std::vector<std::byte>& bytes,
              CUstream stream) {
  bytes.resize(piece.shape.bytes());
  if (!is_host(end.pointer.memory)) {
    return queue_read(api, end, piece, bytes.data(), stream) && api.cuStreamSynchronize(stream) == CUDA_SUCCESS;
  }
  std::byte* next = bytes.data();
  for (std::uint64_t z = 0; z < piece.shape.depth; z++) {
    for (std::uint64_t y = 0; y < piece.shape.height; y++, next += piece.shape.width) {
      std::memcpy(next, as_pointer(address_in(end, {piece.origin.x, piece.origin.y + y, piece.origin.z + z})),
                  piece.shape.width);
    }
  }
  return true;
}

}  // namespace

std::vector<Piece> cut_into_pieces(const Shape& shape, Bytes limit) {
  const Shape most{std::min(shape.width, limit), std::max<Bytes>(1, std::min(shape.height, limit / shape.width)),
                   std::max<Bytes>(1, limit / times(shape.width, shape.height))};
  std::vector<Piece> pieces;
  for (std::uint64_t z = 0; z < shape.depth; z += most.depth) {
    for (std::uint64_t y = 0; y < shape.height; y += most.height) {
      for (std::uint64_t x = 0; x < shape.width; x += most.width) {
        pieces.push_back({{x, y, z},
                          {std::min(most.width, shape.width - x), std::min(most.height, shape.height - y),
                           std::min(most.depth, shape.depth - z)}});
      }
    }
  }
  return pieces;
}

bool queue_read(const Driver& api, const Endpoint& end, const Piece& piece, std::byte* to, CUstream stream) {
  const Shape& shape = piece.shape;
  CUDA_MEMCPY3D read{.dstMemoryType = CU_MEMORYTYPE_HOST,
                     .dstHost = to,

                     .dstPitch = shape.width,
                     .dstHeight = shape.height,
                     .WidthInBytes = shape.width,
                     .Height = shape.height,
                     .Depth = shape.depth};
  if (end.declared == DeclaredKind::array) {
    read.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    read.srcArray = as_pointer<CUarray>(end.address);
    read.srcXInBytes = end.origin.x + piece.origin.x;
    read.srcY = end.origin.y + piece.origin.y;
    read.srcZ = end.origin.z + piece.origin.z;
  } else if (shape.flat()) {
    return api.cuMemcpyAsync(raw(address_of(to)), raw(address_in(end, piece.origin)), shape.width, stream) ==
           CUDA_SUCCESS;
  } else {
    read.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
    read.srcDevice = raw(address_in(end, piece.origin));
    read.srcPitch = end.pitch;
    read.srcHeight = shape.depth > 1 && end.pitch != 0 ? end.slice / end.pitch : shape.height;
  }
  return api.cuMemcpy3DAsync(&read, stream) == CUDA_SUCCESS;
}

std::optional<Bytes> find_difference(const Driver& api, const Copy& copy, Bytes not_before, CUstream stream) {
  constexpr Bytes piece_size = Bytes{4} << 20U;
  const RelaxedCapture relaxed(api);
  std::vector<std::byte> from;
  std::vector<std::byte> to;
  Bytes end = 0;
  for (const Piece& piece : cut_into_pieces(copy.shape, piece_size)) {
    end += piece.shape.bytes();
    if (end <= not_before) continue;
    if (!read_now(api, copy.from, piece, from, stream) || !read_now(api, copy.to, piece, to, stream)) break;
    const auto differing = std::mismatch(from.begin(), from.end(), to.begin()).first;
    if (differing != from.end()) return end - static_cast<Bytes>(from.end() - differing);
  }
  return std::nullopt;
}

}  // namespace cuaudit::probe
