// Seeded bytes to hash, and digests in a form that tests can compare and print.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <vector>

#include "core/probe/digest/host_digest.h"

namespace cuaudit::test {

inline std::vector<std::byte> random_bytes(std::size_t size, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  std::vector<std::byte> bytes(size);
  for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[at], &word, std::min(sizeof word, size - at));
  }
  return bytes;
}

using Sums = std::array<std::uint64_t, probe::part_count>;

inline Sums sums_of(const probe::Parts& parts) { return std::to_array(parts.sums); }

// A box of bytes within a larger block.
struct Layout {
  Shape shape;
  Bytes offset = 0;
  Bytes pitch = 0;
  Bytes slice = 0;

  [[nodiscard]] Endpoint in(Address block) const { return {.address = block + offset, .pitch = pitch, .slice = slice}; }
  [[nodiscard]] Bytes extent() const { return raw(in({}).span(shape).end()); }

  friend std::ostream& operator<<(std::ostream& out, const Layout& layout) {
    return out << layout.shape.width << " x " << layout.shape.height << " x " << layout.shape.depth << " at offset "
               << layout.offset << ", pitch " << layout.pitch << ", slice " << layout.slice;
  }
};

// Rows and planes are each padded about half of the time. A slice is a whole number of rows, as in CUDA.
inline Layout random_layout(std::mt19937_64& random, Bytes widest, std::uint64_t tallest, std::uint64_t deepest) {
  const auto padding = [&](Bytes most) { return random() % 2 == 0 ? 0 : random() % most; };
  const Shape shape{1 + random() % widest, 1 + random() % tallest, 1 + random() % deepest};
  const Bytes pitch = shape.width + padding(70);
  return {shape, padding(17), pitch, pitch * (shape.height + padding(4))};
}

inline Sums host_sums(const std::vector<std::byte>& block, const Layout& layout) {
  return sums_of(probe::host_digest(layout.in(address_of(block.data())), layout.shape));
}

}  // namespace cuaudit::test
