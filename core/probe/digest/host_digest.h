// Digests of host memory.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "core/model/operation.h"
#include "core/platform/workers.h"
#include "core/probe/digest/digest.h"

namespace cuaudit::probe {

Digest fold(const Parts& parts);

// The offsets within which two digests of `bytes` first differ; empty if they are equal.
std::optional<Range> first_difference(const Parts& a, const Parts& b, Bytes bytes);

// How many of the bytes lie in parts that were to change and did not.
Bytes unmoved_bytes(const Parts& source, const Parts& before, const Parts& after, Bytes bytes);

std::uint64_t hash_chunk(const std::byte* chunk);

// Takes the bytes in order, in pieces of any size. Large pieces are hashed by the pool in the background, and must stay
// unchanged until the next call.
class Digester {
 public:
  explicit Digester(Bytes total) : chunks_(chunks_in(total)) {}

  void add(std::span<const std::byte> piece);
  // All the rows of an end.
  void add(const Endpoint& end, const Shape& shape);
  // Does a little of what the pool has. Returns whether it has all been read.
  bool help() { return !job_ || job_->help(); }
  void wait() { job_.reset(); }
  Parts finish();

 private:
  void add_chunks(std::span<const std::byte> data, std::uint64_t first);

  std::uint64_t chunks_;
  std::uint64_t next_chunk_ = 0;
  std::vector<std::byte> partial_;
  std::array<std::atomic<std::uint64_t>, part_count> sums_{};
  std::optional<platform::Job> job_;
};

Parts host_digest(const Endpoint& end, const Shape& shape);

// Slower, but safe for memory that may be unmapped at any moment.
std::optional<Parts> digest_if_mapped(const Endpoint& end, const Shape& shape);

// Whether the rows follow one another with no padding.
constexpr bool is_contiguous(const Endpoint& end, const Shape& shape) {
  return end.span(shape).size == shape.bytes() && (shape.height <= 1 || end.pitch == shape.width);
}

}  // namespace cuaudit::probe
