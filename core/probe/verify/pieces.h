// Cuts one end of a copy into boxes, in the order of its bytes, and brings a box to the host through the copy engine.
#pragma once

#include <vector>

#include "core/model/operation.h"
#include "core/probe/driver/driver.h"

namespace cuaudit::probe {

struct Piece {
  Offset3 origin;
  Shape shape;
};

// None is larger than `limit`, which must be a multiple of any array's element size.
std::vector<Piece> cut_into_pieces(const Shape& shape, Bytes limit);

// Queues a copy of the piece, with its rows joined, to `host`.
bool queue_read(const Driver& api, const Endpoint& end, const Piece& piece, std::byte* to, CUstream stream);

// The offset of the first byte in which the two ends now differ. Waits for the stream.
std::optional<Bytes> find_difference(const Driver& api, const Copy& copy, Bytes not_before, CUstream stream);

}  // namespace cuaudit::probe
